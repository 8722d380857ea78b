"""Runs the worker on one host, as the Go package ranks describes. Standard input and output lead to the supervisor.

The first line of input holds the worker's files, which are unpacked into a temporary folder. The ranks connect to a
socket there, and lines are passed on both ways. When the input closes, every process and the folder are removed, so
nothing outlives the supervisor. Only the standard library is imported, to start at once.
"""

import contextlib
import json
import os
import selectors
import signal
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LONGEST_SOCKET_FOLDER = 64  # a socket's whole path has about a hundred bytes


@dataclass
class Caller:
    """A process that has connected. Its first line says who it is."""

    connection: socket.socket
    identity: dict[str, Any] | None = None
    unfinished: bytes = b""
    replied: int = 0  # how many of the supervisor's replies have been dealt with

    def pass_on(self, replies: list[bytes]) -> None:
        if not self.identity or (rank := self.identity["rank"]) < 0:
            return
        for line in replies[self.replied :]:
            if rank == 0 or not json.loads(line).get("alone"):
                with contextlib.suppress(ConnectionError):
                    self.connection.sendall(line + b"\n")
        self.replied = len(replies)


def say(event: dict[str, Any]) -> None:
    relay(json.dumps(event).encode())


def relay(lines: bytes) -> None:
    # A login script may have left a line open.
    sys.stdout.buffer.write(b"\n" + lines + b"\n")
    sys.stdout.buffer.flush()


def hear(caller: Caller) -> bool:
    """Passes on whole lines, and returns whether more can come."""
    received = b""
    with contextlib.suppress(ConnectionError):
        received = caller.connection.recv(1 << 16)
    lines, _, caller.unfinished = (caller.unfinished + received).rpartition(b"\n")
    if lines:
        caller.identity = caller.identity or json.loads(lines.partition(b"\n")[0])
        relay(lines)
    if not received and caller.identity and caller.identity["rank"] >= 0:
        say({"rank": caller.identity["rank"], "gone": True})
    return bool(received)


def listen(child: "subprocess.Popen[bytes]", listener: socket.socket, callers: list[Caller]) -> None:
    """Returns when the child has ended and all that was said is passed on, or when the supervisor has gone."""
    selector = selectors.DefaultSelector()
    selector.register(sys.stdin, selectors.EVENT_READ)
    selector.register(listener, selectors.EVENT_READ)
    replies: list[bytes] = []
    unfinished = b""
    while True:
        ended = child.poll() is not None
        ending = bool(callers) and len(selector.get_map()) == 2  # all that have called have hung up
        ready = selector.select(0 if ended else 0.002 if ending else 0.1)
        if ended and not ready:
            return
        for key, _ in ready:
            if key.fileobj is listener:
                callers.append(Caller(listener.accept()[0]))
                selector.register(callers[-1].connection, selectors.EVENT_READ, callers[-1])
            elif key.data is None:
                if not (received := os.read(key.fd, 1 << 16)):
                    return
                *lines, unfinished = (unfinished + received).split(b"\n")
                replies += lines
            elif not hear(key.data):
                selector.unregister(key.fileobj)
        for caller in callers:
            caller.pass_on(replies)


def run_worker(folder: Path, rank: int) -> int:
    callers: list[Caller] = []
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "channel"))
        listener.listen(socket.SOMAXCONN)
        command = [sys.executable, "-u", str(folder / "main.py"), "start"]
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, start_new_session=True)
        try:
            listen(child, listener, callers)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            # torchrun gives each rank a session of its own.
            for leader in [child.pid, *(caller.identity["pid"] for caller in callers if caller.identity)]:
                with contextlib.suppress(OSError):
                    os.killpg(leader, signal.SIGKILL)
            status = child.wait()
    say({"rank": rank, "status": status})
    return status if status >= 0 else 128 - status


def run_agent(start: dict[str, Any]) -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    os.environ.update(variable.split("=", 1) for variable in start.get("env", []))
    assignment = start["assignment"]
    files, needs_dir = assignment.pop("files"), assignment.pop("needs_dir")
    try:
        os.chdir(start["dir"])
    except OSError as error:
        if needs_dir:
            sys.exit(f"{socket.gethostname()} needs the checkout at the same path as the first host: {error}")
    parent = None if len(tempfile.gettempdir()) <= LONGEST_SOCKET_FOLDER else "/tmp"
    with tempfile.TemporaryDirectory(prefix="gatehouse-", dir=parent) as name, socket.socket() as reservation:
        if assignment["torchrun"] and not assignment["port"]:
            if assignment["node"] == 0:
                # While it is bound and does not listen, only torchrun, which asks for it by number, can have the port.
                reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                reservation.bind(("", 0))
                say({"rank": -1, "shared": reservation.getsockname()[1]})
            assignment["port"] = json.loads(sys.stdin.buffer.readline())["shared"]
        for path, text in {**files, "assignment.json": json.dumps(assignment)}.items():
            Path(name, path).parent.mkdir(parents=True, exist_ok=True)
            Path(name, path).write_text(text, encoding="utf-8")
        with contextlib.suppress(ConnectionError):
            return run_worker(Path(name), -1 if assignment["torchrun"] else 0)
    return 1
