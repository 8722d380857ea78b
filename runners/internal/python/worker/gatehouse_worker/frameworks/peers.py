"""The frameworks' processes, which are stopped while it is not their turn so that no idle thread spins."""

import atexit
import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any


class Declined(Exception):
    def __init__(self, outcome: str, message: str) -> None:
        super().__init__(message)
        self.outcome = outcome


class Peer:
    def __init__(self, name: str, interpreter: str, folder: Path, device: str, threads: int) -> None:
        """Returns at once, so that several import their frameworks together."""
        self.name = name
        ours, theirs = socket.socketpair()
        command = [interpreter, "-m", f"{__package__}.peer", name, device, str(threads), str(theirs.fileno())]
        counts = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
        with ours, theirs:
            self._process = subprocess.Popen(
                command, cwd=folder, env=os.environ | counts, pass_fds=[theirs.fileno()], stdout=sys.stderr
            )
            self._lines = ours.makefile("rw", encoding="utf-8")
        atexit.register(self._process.kill)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, command: str, **arguments: object) -> Any:  # noqa: ANN401
        self._process.send_signal(signal.SIGCONT)
        line = ""
        with contextlib.suppress(ConnectionError):
            print(json.dumps([command, arguments]), file=self._lines, flush=True)
            line = self._lines.readline()
        if not line:
            status = self._process.wait()
            ending = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
            raise Declined("failed", f"the process of {self.name} {ending}")
        self._process.send_signal(signal.SIGSTOP)
        outcome, answer = json.loads(line)
        if outcome != "ok":
            raise Declined(outcome, answer)
        return answer
