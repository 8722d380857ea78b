package workloads

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gatehouse/runners/internal/python"
	"gatehouse/warehouse/result"
)

const (
	defaultCheckpointEvery = 5
	// mostRestarts leaves room for ranks that die unbidden, which then shows in the count.
	mostRestarts = 3
)

var recoveryMetrics = []python.Metric{
	{Name: "restarts", Unit: "restarts", Better: result.Lower},
	{Name: "recovery_time", Unit: "s", Better: result.Lower},
	{Name: "restore_time", Unit: "s", Better: result.Lower, Restates: "recovery_time"},
	{Name: "lost_steps", Unit: "steps", Better: result.Lower},
	{Name: "checkpoint_time", Unit: "s", Better: result.Lower},
	{Name: "checkpoint_size", Unit: "B", Better: result.Lower},
	lossMetric,
	{Name: "loss_difference", Unit: "%", Better: result.Lower, Restates: "loss"},
}

func (r Request) hasFaults() bool { return r.SlowBy > 0 || r.KillAtStep > 0 }

func (r Request) validateFaults() error {
	switch {
	case r.SlowBy < 0 || r.CheckpointEvery < 0:
		return errors.New("slow_by and checkpoint_every cannot be negative: give a positive value, or leave it out")
	case r.SlowRank != nil && r.SlowBy == 0:
		return errors.New("slow_rank needs slow_by, the time to add to each of its steps, such as 50ms")
	case r.KillAtStep == 0 && (r.KillRank != nil || r.CheckpointEvery > 0 || r.CheckpointDir != ""):
		return errors.New("kill_rank, checkpoint_every and checkpoint_dir need kill_at_step, the step at which a rank is killed")
	case r.KillAtStep != 0 && r.KillAtStep < 2:
		return fmt.Errorf("kill_at_step is %d, before which there is nothing to lose: give 2 or more", r.KillAtStep)
	case r.KillAtStep > 0 && r.CheckpointDir == "" && r.hasRemoteHost():
		return errors.New("ranks on other hosts resume from a checkpoint that all can read: give checkpoint_dir, a folder on a shared file system")
	}
	for key, rank := range map[string]*int{"slow_rank": r.SlowRank, "kill_rank": r.KillRank} {
		if rank != nil && (*rank < 0 || len(r.Ranks) > 0 && *rank >= slices.Max(r.Ranks)) {
			return fmt.Errorf("%s is %d, and there is no such rank: they are counted from 0", key, *rank)
		}
	}
	return nil
}

func rankOrLast(rank *int, ranks int) int { return *cmp.Or(rank, new(ranks-1)) }

// withFaults makes a case of training into one that is disturbed, with a history of its own.
func (r Request) withFaults(c python.Case, how recipe) python.Case {
	killed := rankOrLast(r.KillRank, c.Ranks)
	if highest := max(killed, how.SlowRank); highest >= c.Ranks {
		c.Skip = cmp.Or(c.Skip, fmt.Sprintf("there is no rank %d among %d", highest, c.Ranks))
	}
	if r.SlowBy > 0 {
		c.Params["slow"] = fmt.Sprintf("rank%d+%s", how.SlowRank, r.SlowBy)
	}
	if r.KillAtStep == 0 {
		return c
	}
	every := cmp.Or(r.CheckpointEvery, defaultCheckpointEvery)
	// The interval is no part of the name, so that a change to it is judged by the steps that it loses.
	c.Params["kill"] = fmt.Sprintf("rank%d@%d", killed, r.KillAtStep)
	c.Benchmark, c.Suite, c.Metrics, c.Restarts = "faults/"+how.Model, "faults", recoveryMetrics, mostRestarts
	c.Scratch = filepath.Join(cmp.Or(r.CheckpointDir, os.TempDir()), "gatehouse-checkpoints-"+rand.Text())
	c.Settings = map[string]any{"recipe": how,
		"fault": map[string]any{"kill_rank": killed, "kill_at_step": r.KillAtStep, "checkpoint_every": every, "folder": c.Scratch}}
	return c
}
