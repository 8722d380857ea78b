"""The time that steps lose to Python's garbage collector."""

import gc
import time
from collections.abc import Callable


class Collected:
    """A step that notes how long collections held it up."""

    def __init__(self, step: Callable[[], object]) -> None:
        self._step, self._began = step, 0.0
        self.seconds: list[float] = []  # for each step

    def __call__(self) -> object:
        self.seconds.append(0)
        gc.callbacks.append(self._note)
        try:
            return self._step()
        finally:
            gc.callbacks.remove(self._note)

    def _note(self, phase: str, _: dict[str, int]) -> None:
        if phase == "start":
            self._began = time.perf_counter()
        else:
            self.seconds[-1] += time.perf_counter() - self._began
