package python

import (
	"bufio"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"gatehouse/runners/internal/process"
)

//go:embed worker/*.py worker/*/*.py worker/*/*/*.py
var worker embed.FS

var workerFiles = sync.OnceValue(func() map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(worker, ".", func(path string, _ fs.DirEntry, _ error) error {
		if text, err := worker.ReadFile(path); err == nil {
			files[strings.TrimPrefix(path, "worker/")] = string(text)
		}
		return nil
	})
	return files
})

const bootstrap = `import json, sys; orders = json.loads(sys.stdin.buffer.readline()); exec(orders["files"]["keeper.py"]); sys.exit(keep(orders))`

// tuning matches the variables that shape training, and so go to every host.
var tuning = regexp.MustCompile(`^((NCCL|CUDA|UCX|FI|OFI|GLOO|TORCH|PYTORCH|OMP|MALLOC|MATRIX)_\w+|LD_LIBRARY_PATH|PYTHONPATH|GATEHOUSE_QUICK)$`)

// keeper is the supervisor's end of one host.
type keeper struct {
	command      process.Command
	orders       []byte
	input, heard *os.File
}

func (s *Supervisor) newKeeper(node int, cases []*progress) (*keeper, error) {
	host := s.Plan.host(node)
	remote := host != "" && host != "localhost"
	k := &keeper{command: process.Command{Args: []string{s.Plan.Interpreter, "-I", "-c", bootstrap}, Name: host}}
	if remote {
		line := "exec " + process.Quote(s.Plan.Interpreter) + " -I -c " + process.Quote(bootstrap)
		k.command.Args = append(strings.Fields(s.Plan.RemoteShell), host, line)
	}
	var err error
	k.orders, err = json.Marshal(map[string]any{"files": workerFiles(), "env": s.variables(remote), "dir": s.Job.Dir,
		"needs_dir": s.Plan.NeedsDir, "assignment": s.assignment(node, cases)})
	if err != nil {
		return nil, err
	}
	if k.command.Stdin, k.input, err = os.Pipe(); err != nil {
		return nil, err
	}
	if k.heard, k.command.Stdout, err = os.Pipe(); err != nil {
		return nil, errors.Join(err, k.command.Stdin.Close(), k.input.Close())
	}
	return k, nil
}

func (s *Supervisor) assignment(node int, cases []*progress) map[string]any {
	var list []map[string]any
	for _, c := range cases {
		list = append(list, map[string]any{"suite": c.Suite, "settings": c.Settings, "restarts": c.restarts})
	}
	p, ranks := s.Plan, cases[0].Ranks
	schedule := map[string]any{"warmup": p.Schedule.Warmup, "fewest": p.Schedule.Min, "most": p.Schedule.Max,
		"budget": p.Schedule.Budget.Seconds(), "precision": p.Schedule.Precision, "limit": p.Schedule.Limit.Seconds()}
	return map[string]any{"cases": list, "schedule": schedule, "device": p.Device, "memory_limit": p.MemoryLimit,
		"timeout": s.Job.Timeout.Seconds(), "torchrun": ranks > 0, "ranks": max(ranks, 1), "nodes": p.nodes(), "node": node,
		"address": p.Address, "port": p.Port, "peer": p.Peer}
}

// variables are those that a keeper adds to its own.
func (s *Supervisor) variables(remote bool) map[string]string {
	variables := map[string]string{}
	for _, variable := range s.Plan.Env {
		name, value, _ := strings.Cut(variable, "=")
		variables[name] = value
	}
	for _, variable := range s.Job.Env {
		name, value, _ := strings.Cut(variable, "=")
		if _, hasDefault := variables[name]; hasDefault || remote && (tuning.MatchString(name) || slices.Contains(s.Forwarded, name)) {
			variables[name] = value
		}
	}
	return variables
}

func (p Plan) nodes() int { return max(len(p.Hosts), 1) }

func (p Plan) host(node int) string {
	if len(p.Hosts) == 0 {
		return ""
	}
	return p.Hosts[node]
}

// instruct sends the orders, and then the port once there is one. A keeper that
// cannot be written to has ended, which its job reports.
func (k *keeper) instruct(port func() int) {
	_, _ = k.input.Write(append(k.orders, '\n'))
	if number := port(); number > 0 {
		fmt.Fprintln(k.input, number)
	}
}

func (k *keeper) listen(take func(event)) {
	defer k.heard.Close()
	lines := bufio.NewReader(k.heard)
	for {
		line, err := lines.ReadBytes('\n')
		// Other lines are a login script's.
		if e := (event{Rank: -1}); json.Unmarshal(line, &e) == nil {
			take(e)
		}
		if err != nil {
			return
		}
	}
}

// dismiss closes the channel, on which a keeper that is still there ends its
// ranks. What it has said can still be heard.
func (k *keeper) dismiss() {
	_ = errors.Join(k.input.Close(), k.command.Stdin.Close(), k.command.Stdout.Close())
	// A remote shell's master connection may hold the other end for ever.
	_ = k.heard.SetReadDeadline(time.Now().Add(5 * time.Second))
}
