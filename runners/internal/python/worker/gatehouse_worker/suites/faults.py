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
class Plot:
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
    recipe, plot = Recipe(**case.settings["recipe"]), Plot(**case.settings["plot"])
    figures = train_disturbed(bench, recipe, plot, doomed=case.restarts == 0)
    undisturbed = Trainer(dataclasses.replace(bench, reports=False), dataclasses.replace(recipe, slow_by=0))
    reached = statistics.median(figures["loss"].samples)
    expected = statistics.median(undisturbed.course.loss_at(plot.loss_step).samples)
    difference = abs(reached / expected - 1)
    if difference > (CPU_TOLERANCE if bench.device == "cpu" else GPU_TOLERANCE):
        raise Wrong(f"after the restart the loss reached {reached:.6g}, and undisturbed it reaches {expected:.6g}")
    return {**figures, "loss_difference": Values([100 * difference])}


def train_disturbed(bench: Bench, recipe: Recipe, plot: Plot, doomed: bool) -> Figures:
    checkpoints = Checkpoints(Path(plot.folder), bench.team)
    trainer = Trainer(bench, recipe, skipped=checkpoints.latest())
    course = trainer.course
    losses: list[float] = []
    restoring = Values(note="the rank was killed before the first checkpoint")
    if course.skipped:
        seconds = clock(bench, trainer.device, "restoring", lambda: losses.extend(checkpoints.restore(trainer)))
        restoring = Values([seconds])

    saving, size = [], 0
    while course.taken < plot.steps:
        if doomed and course.taken + 1 == plot.kill_at_step:
            bench.team.meet()  # by when every finished step has been reported
            if bench.team.rank == plot.kill_rank:
                os.kill(os.getpid(), signal.SIGKILL)
        course.advance(timed=True)
        losses.extend(course.losses()[-1:])
        if course.taken % plot.checkpoint_every == 0:
            saving.append(clock(bench, trainer.device, "a checkpoint", lambda: checkpoints.save(trainer, losses)))
            size = checkpoints.keep_only(course.taken)
    return {
        "loss": Values(losses[: plot.loss_step][-FINAL_STEPS:], curve=losses),
        "checkpoint_time": Values(saving),
        "checkpoint_size": Values([size]),
        "restore_time": restoring,
    }
