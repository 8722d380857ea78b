"""A team's own training script, as it is.

The script has the main thread, as it would under python. The timing loop has another, and the two take turns.
"""

import os
import runpy
import shlex
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from torch.optim.optimizer import register_optimizer_step_post_hook

from ..assignment import Case
from ..bench import Bench
from ..devices import Device, open_device
from ..loading import existing_file, require_module
from ..outcomes import BadSetting, Figures, Misuse
from ..own_steps import RanOut, prepare, time_steps
from ..timing import Work


def measure(bench: Bench, case: Case) -> Figures:
    device = prepare(bench)
    script = Script(case.settings["script"], device)
    # CUDA's current device belongs to a thread.
    with ThreadPoolExecutor(1, initializer=open_device, initargs=(bench.device,)) as timing:
        figures = timing.submit(time_steps, bench, device, script.step, lambda seconds: Work(seconds=seconds))
        figures.add_done_callback(lambda _: script.stop())
        script.run()
    return figures.result()


class Enough(BaseException):
    """Unwinds the script. It passes through `except Exception`."""


class Script:
    """Runs from one step of its first optimizer to the next, each time that `step` is called."""

    def __init__(self, line: str, device: Device) -> None:
        try:
            words = [os.path.expandvars(word) for word in shlex.split(line.replace("\\\n", " "))]
        except ValueError:
            raise BadSetting("script has a quote that is not closed, or ends in a backslash: correct it") from None
        self._is_module = words[0] == "-m"
        self._name, *self._arguments = words[1:] if self._is_module else words
        self._may_go, self._paused = threading.Semaphore(0), threading.Semaphore(0)
        self._optimizer: object = None
        self._device = device
        self._steps, self._began, self._took = 0, 0.0, 0.0
        self._stopped = self._ended = False

    def step(self) -> float:
        """Returns its seconds, without the time that the threads take to wake each other."""
        self._may_go.release()
        self._paused.acquire()
        if self._ended:
            raise self._too_short()
        return self._took

    def stop(self) -> None:
        self._stopped = True
        self._may_go.release()

    def run(self) -> None:
        hook = register_optimizer_step_post_hook(self._stepped)
        os.register_at_fork(after_in_child=hook.remove)
        try:
            self._wait()
            self._start()
        except BaseException as error:
            if self._stopped:
                return  # whatever its clean-up made of Enough
            if not isinstance(error, SystemExit):
                raise
            if error.code:
                why = f"status {error.code}" if isinstance(error.code, int) else repr(str(error.code))
                advice = "see its output in the log, and check its arguments"
                raise Misuse(f"{self._name} exited with {why} after {self._steps} steps: {advice}") from None
        finally:
            self._ended = True
            self._paused.release()

    def _start(self) -> None:
        sys.argv[:] = [self._name, *self._arguments]
        if self._is_module:
            sys.path.insert(0, os.getcwd())
            require_module(self._name, "correct script")
            runpy.run_module(self._name, run_name="__main__", alter_sys=True)
        else:
            path = existing_file(self._name)
            sys.path.insert(0, str(path.parent))
            runpy.run_path(str(path), run_name="__main__")

    def _stepped(self, optimizer: object, *_: object) -> None:
        if self._optimizer is None:
            self._optimizer = optimizer
        if optimizer is self._optimizer:
            self._device.synchronize()
            self._steps, self._took = self._steps + 1, time.perf_counter() - self._began
            self._paused.release()
            self._wait()

    def _wait(self) -> None:
        if not self._stopped:
            self._may_go.acquire()
        if self._stopped:
            raise Enough
        self._began = time.perf_counter()

    def _too_short(self) -> Exception:
        if self._steps:
            return RanOut(self._name, "let it train for longer")
        advice = "if it starts its own ranks, leave that to ranks; if it does not train, use function or command"
        return Misuse(f"{self._name} ended without a step of a PyTorch optimizer in its own process: {advice}")
