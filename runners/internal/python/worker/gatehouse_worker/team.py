"""The ranks that take each step together."""

from typing import Protocol


class Team(Protocol):
    rank: int
    size: int

    def gather(self, own: list[float]) -> list[list[float]]:
        """Gives every rank the numbers of all, by rank. Each must bring equally many."""

    def meet(self) -> None:
        """Waits for the others."""

    def leave(self) -> None: ...


class Alone:
    rank, size = 0, 1

    def gather(self, own: list[float]) -> list[list[float]]:
        return [own]

    def meet(self) -> None:
        pass

    def leave(self) -> None:
        pass
