"""Runs torchrun on this host."""

import fcntl
import logging
import os
import socket
import struct
import sys
from pathlib import Path

from .assignment import Assignment
from .channel import LAUNCHER, Channel

SIOCGIFADDR = 0x8915


def launch(assignment: Assignment, folder: Path) -> None:
    channel = Channel(folder, LAUNCHER)
    interface = interface_towards(assignment.address)
    if interface == "lo" and assignment.peer:
        interface = interface_towards(assignment.peer)
    if interface:
        # Gloo's own choice follows the host's name, which often stands for an address that no other host can reach.
        os.environ.setdefault("GLOO_SOCKET_IFNAME", interface)
    if assignment.ranks > assignment.nodes:
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # as torchrun would, with a long warning

    from torch.distributed import run
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    # The supervisor says which rank failed and why; torchrun's account would bury that.
    logging.getLogger("torch.distributed.elastic.multiprocessing.api").setLevel(logging.CRITICAL)
    options = {
        "nnodes": assignment.nodes,
        "node-rank": assignment.node,
        "nproc-per-node": assignment.ranks // assignment.nodes,
        "master-addr": assignment.address,
        "master-port": assignment.port,
        "max-restarts": 0,
        "monitor-interval": 0.1,
        "log-dir": folder / "torchrun",
    }
    try:
        run.main([*(f"--{name}={value}" for name, value in options.items()), str(folder / "main.py"), "rank"])
    except ChildFailedError as error:
        for rank, failure in error.failures.items():
            channel.send(rank=rank, status=failure.exitcode)
        sys.exit(1)


def interface_towards(address: str) -> str | None:
    """Names the interface whose IPv4 address this host would use to reach another. Nothing is sent."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect((address, 1))
        except OSError:
            return None
        own = socket.inet_aton(probe.getsockname()[0])
        for _, name in socket.if_nameindex():
            try:
                if fcntl.ioctl(probe, SIOCGIFADDR, struct.pack("256s", name.encode()))[20:24] == own:
                    return name
            except OSError:
                continue  # it has no address
    return None
