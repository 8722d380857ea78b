"""Saving and restoring training, with torch.distributed.checkpoint."""

import shutil
import warnings
from pathlib import Path
from typing import Any

from torch.distributed.checkpoint import state_dict, state_dict_loader, state_dict_saver

from ..outcomes import Misuse
from ..team import Team
from .trainer import Trainer


class Checkpoints:
    """A folder with a checkpoint under the number of its step. Only the latest is kept."""

    def __init__(self, folder: Path, team: Team) -> None:
        self._folder, self._team = folder, team
        warnings.filterwarnings(
            "ignore", module=r"torch\.distributed\.fsdp\."
        )  # of its own use of PyTorch, for each tensor

    def latest(self) -> int:
        """Returns 0 if there is none. PyTorch writes the metadata last, so one without it is incomplete."""
        own = max((int(path.parent.name) for path in self._folder.glob("*/.metadata")), default=0)
        seen = [int(row[0]) for row in self._team.gather([own])]
        if min(seen) != max(seen):
            rank = seen.index(min(seen))
            raise Misuse(
                f"rank {rank} does not see the checkpoint in {self._folder}: all hosts must share checkpoint_dir"
            )
        return own

    def save(self, trainer: Trainer, losses: list[float]) -> None:
        state_dict_saver.save(state(trainer, losses), checkpoint_id=self._folder / str(trainer.subject.taken))

    def restore(self, trainer: Trainer) -> list[float]:
        """Returns the losses of the steps so far."""
        saved = state(trainer, [])
        state_dict_loader.load(saved, checkpoint_id=self._folder / str(trainer.subject.taken))
        state_dict.set_state_dict(
            trainer.module, trainer.optimizer, model_state_dict=saved["model"], optim_state_dict=saved["optimizer"]
        )
        return list(saved["losses"])

    def keep_only(self, step: int) -> int:
        """Returns the bytes that remain, on rank 0."""
        if self._team.rank > 0:
            return 0
        for older in self._folder.iterdir():
            if older.name != str(step):
                shutil.rmtree(older)
        return sum(path.stat().st_size for path in (self._folder / str(step)).glob("*.distcp"))


def state(trainer: Trainer, losses: list[float]) -> dict[str, Any]:
    model, optimizer = state_dict.get_state_dict(trainer.module, trainer.optimizer)
    return {"model": model, "optimizer": optimizer, "losses": tuple(losses)}
