"""Training that loses a rank, and resumes from its checkpoint when the supervisor starts it again."""

import dataclasses
import os
import signal
import statistics
from pathlib import Path

from ..assignment import Case
from ..bench import Bench
from ..outcomes import Figures, Values, Wrong
from ..timing import FINAL_STEPS, clock
from ..training.checkpoints import Checkpoints
from ..training.trainer import LOSS_STEP, Recipe, Trainer

# A GPU's kernels do not add in a fixed order, so there two undisturbed runs differ as well.
CPU_TOLERANCE, GPU_TOLERANCE = 0.001, 0.02


@dataclasses.dataclass(frozen=True)
class Fault:
    kill_rank: int
    kill_at_step: int
    checkpoint_every: int
    folder: str

    @property
    def loss_step(self) -> int:
        """Does not depend on checkpoint_every, so that the loss stays the same when that changes."""
        return max(LOSS_STEP, self.kill_at_step + FINAL_STEPS)

    @property
    def steps(self) -> int:
        return max(self.loss_step, self.kill_at_step + self.checkpoint_every)


def measure(bench: Bench, case: Case) -> Figures:
    recipe, fault = Recipe(**case.settings["recipe"]), Fault(**case.settings["fault"])
    figures = train_disturbed(bench, recipe, fault, kill=case.restarts == 0)
    undisturbed = Trainer(dataclasses.replace(bench, reports=False), dataclasses.replace(recipe, slow_by=0))
    reached = statistics.median(figures["loss"].samples)
    expected = statistics.median(undisturbed.subject.loss_at(fault.loss_step).samples)
    difference = abs(reached / expected - 1)
    if difference > (CPU_TOLERANCE if bench.device == "cpu" else GPU_TOLERANCE):
        raise Wrong(f"after the restart the loss reached {reached:.6g}, and undisturbed it reaches {expected:.6g}")
    return {**figures, "loss_difference": Values([100 * difference])}


def train_disturbed(bench: Bench, recipe: Recipe, fault: Fault, kill: bool) -> Figures:
    checkpoints = Checkpoints(Path(fault.folder), bench.team)
    trainer = Trainer(bench, recipe, skipped=checkpoints.latest())
    subject = trainer.subject
    losses: list[float] = []
    restoring = Values(note="the rank was killed before the first checkpoint")
    if subject.skipped:
        seconds = clock(bench, trainer.device, "restoring", lambda: losses.extend(checkpoints.restore(trainer)))
        restoring = Values([seconds])

    saving, size = [], 0
    while subject.taken < fault.steps:
        if kill and subject.taken + 1 == fault.kill_at_step:
            bench.team.meet()  # by when every finished step has been reported
            if bench.team.rank == fault.kill_rank:
                os.kill(os.getpid(), signal.SIGKILL)
        subject.advance(timed=True)
        losses.extend(subject.losses()[-1:])
        if subject.taken % fault.checkpoint_every == 0:
            saving.append(clock(bench, trainer.device, "a checkpoint", lambda: checkpoints.save(trainer, losses)))
            size = checkpoints.keep_only(subject.taken)
    return {
        "loss": Values(losses[: fault.loss_step][-FINAL_STEPS:], curve=losses),
        "checkpoint_time": Values(saving),
        "checkpoint_size": Values([size]),
        "restore_time": restoring,
    }
