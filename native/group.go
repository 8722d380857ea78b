package native

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatehouse/native/collectives"
)

const (
	mpiTransport  = "mpi"
	ncclTransport = "nccl"

	mostRanks = 4096
)

// Group says which ranks work together, in collectives and under torchrun. Each host must
// have the engines at the same paths as here, and for collectives the running program too.
type Group struct {
	Transport   string   `yaml:"transport" suites:"collectives" help:"nccl or mpi. Default: NCCL if it has two GPUs."`
	Collectives []string `yaml:"collectives" suites:"collectives" help:"Such as all_reduce or all_gather. Default: all."`

	Ranks       []int         `yaml:"ranks" help:"How many processes, as one count or a list. A script or a function then runs under torchrun."`
	Hosts       []string      `yaml:"hosts" help:"The hosts that share the ranks."`
	RemoteShell string        `yaml:"remote_shell" help:"The command that reaches another host. Default: ssh."`
	RankTimeout time.Duration `yaml:"rank_timeout" help:"How long the ranks may go without progress."`
}

// Shell is the command that reaches the hosts.
func (g Group) Shell() string {
	return cmp.Or(strings.TrimSpace(g.RemoteShell), "ssh -T -o BatchMode=yes")
}

func validateCollectives(r Request) error {
	g, c := r.Group, r.Choices
	switch {
	case g.Transport != "" && g.Transport != mpiTransport && g.Transport != ncclTransport:
		return fmt.Errorf("transport is %q: use mpi or nccl", g.Transport)
	case strings.HasPrefix(r.Device, "cuda:"):
		return errors.New("collectives use one GPU per rank: leave out device, and choose the GPUs with CUDA_VISIBLE_DEVICES in env")
	case g.Transport == mpiTransport && r.Device == "cuda", g.Transport == ncclTransport && r.Device == "cpu":
		return fmt.Errorf("transport %s does not run on device %s: leave out one of the two", g.Transport, r.Device)
	case len(c.Models)+len(c.Operators)+len(c.Batches)+len(c.Lengths) > 0 || c.LimitVRAMGB != 0:
		return errors.New("models, operators, batches, lengths and limit_vram_gb do not apply to collectives: leave them out")
	case g.RankTimeout != 0 && g.RankTimeout < time.Second:
		return fmt.Errorf("rank_timeout is %s: give at least 1s", g.RankTimeout)
	case len(g.Hosts) > 0 && (g.Transport == mpiTransport || r.Device == "cpu"):
		return errors.New("hosts applies to NCCL, since the MPI ranks run on this host: leave it out, or set transport to nccl")
	case len(g.Hosts) == 0 && g.RemoteShell != "":
		return errors.New("remote_shell has no hosts to reach: list them in hosts, or leave it out")
	}
	for i, host := range g.Hosts {
		if len(strings.Fields(host)) != 1 || strings.HasPrefix(host, "-") || strings.Contains(host, ",") {
			return fmt.Errorf("hosts has %q, which is no host's name: write a list such as [node1, node2]", host)
		}
		if slices.Contains(g.Hosts[:i], host) {
			return fmt.Errorf("hosts has %s twice: name it once, and set how many ranks there are in ranks", host)
		}
	}
	for _, ranks := range g.Ranks {
		if ranks < 1 || ranks > mostRanks {
			return fmt.Errorf("ranks is %d: give a number from 1 to %d, or leave it out", ranks, mostRanks)
		}
		if hosts := g.HostCount(); ranks%hosts != 0 {
			return fmt.Errorf("ranks is %d, which %d hosts cannot share evenly: give a multiple of %[2]d", ranks, hosts)
		}
	}
	_, err := collectives.ParseGrid(g.Collectives, c.Types, c.Sizes)
	return err
}

// HostCount counts this host where none is named.
func (g Group) HostCount() int { return max(len(g.Hosts), 1) }

// rankCounts lists the counts to measure, smallest first.
func (g Group) rankCounts(usual int) []int {
	if len(g.Ranks) == 0 {
		return []int{usual}
	}
	return slices.Compact(slices.Sorted(slices.Values(g.Ranks)))
}
