package ranks

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gatehouse/runners/internal/process"
	"gatehouse/runners/internal/turns"
)

// Launch is a set of ranks that run together.
type Launch struct {
	Job         process.Job // the folder, environment, time limit and log
	Agent       []string    // the command that starts one
	Assignments []any       // one for each agent
	Ranks       int         // spread evenly over the agents; 0: one process, which is not called a rank
	Env         []string    // to add for the ranks

	Hosts       []string // over which the agents are spread evenly; empty: this one
	RemoteShell string
	Forwarded   []string // the names of the job's variables that other hosts need too
	MPIExec     string   // if set, it starts the agents

	Timeout   time.Duration // how long the ranks may go without progress; 0: as long as the job may take
	Unwatched bool          // the ranks send no positions
	// NoneStarted and NoneBehind are the advice for a stall that no one rank explains.
	NoneStarted, NoneBehind string

	// Finished reports whether all the work has been reported. If not, even a clean exit is a failure.
	Finished func() bool

	Side *turns.Side // nil unless the ranks take turns with another launch's
	// Unfinished names the cases that are left, from the one being measured. It is needed with a Side.
	Unfinished func() []string
}

// host is that of one among count ranks or agents, or "" where none is named.
func (l Launch) host(index, count int) string {
	if len(l.Hosts) == 0 {
		return ""
	}
	return l.Hosts[index*len(l.Hosts)/count]
}

func isRemote(host string) bool { return host != "" && host != "localhost" }

func (l Launch) rankName(index int) string {
	if l.Ranks == 0 {
		return ""
	}
	if host := l.host(index, l.Ranks); host != "" {
		return fmt.Sprintf("rank %d (%s)", index, host)
	}
	return fmt.Sprintf("rank %d", index)
}

// tuning matches the variables that shape collectives and training, and so go to every host.
var tuning = regexp.MustCompile(`^((NCCL|CUDA|UCX|FI|OFI|GLOO|TORCH|PYTORCH|OMP|MALLOC|MATRIX)_\w+|LD_LIBRARY_PATH|PYTHONPATH|GATEHOUSE_QUICK)$`)

func (l Launch) start(agent int) Start {
	var forwarded []string
	if isRemote(l.host(agent, len(l.Assignments))) {
		forwarded = slices.DeleteFunc(slices.Clone(l.Job.Env), func(variable string) bool {
			name, _, _ := strings.Cut(variable, "=")
			return !tuning.MatchString(name) && !slices.Contains(l.Forwarded, name)
		})
	}
	return Start{Rank: agent * l.Ranks / len(l.Assignments), Dir: l.Job.Dir, Env: append(forwarded, l.Env...), Assignment: l.Assignments[agent]}
}

// agents are the commands of a launch, and the supervisor's ends of their connections.
type agents struct {
	commands []process.Command
	connect  []func() (*net.UnixConn, error) // each waits for its agent, and fails after close
	cleanUp  []func() error
}

func (a *agents) close() {
	for _, release := range slices.Backward(a.cleanUp) {
		_ = release()
	}
}

// prepare starts nothing. Close the agents even after an error.
func (a *agents) prepare(l Launch) error {
	if l.MPIExec != "" {
		return a.prepareMPI(l)
	}
	for index := range l.Assignments {
		near, far, err := SocketPair()
		if err != nil {
			return err
		}
		host := l.host(index, len(l.Assignments))
		command := process.Command{Args: l.Agent, Name: host, Stdin: far, Stdout: far}
		if l.Ranks == len(l.Assignments) {
			command.Name = l.rankName(index)
		}
		if isRemote(host) {
			line := "exec"
			for _, word := range l.Agent {
				line += " " + process.Quote(word)
			}
			command.Args = append(strings.Fields(l.RemoteShell), host, line)
		}
		a.commands, a.cleanUp = append(a.commands, command), append(a.cleanUp, far.Close)
		a.connect = append(a.connect, func() (*net.UnixConn, error) { return near, nil })
	}
	return nil
}

func (a *agents) prepareMPI(l Launch) error {
	parent := os.TempDir()
	if len(parent) > 64 { // a socket's path has about a hundred bytes
		parent = "/tmp"
	}
	folder, err := os.MkdirTemp(parent, "gatehouse-")
	if err != nil {
		return err
	}
	a.cleanUp = append(a.cleanUp, func() error { return os.RemoveAll(folder) })
	var programs []string
	for index := range l.Assignments {
		path := filepath.Join(folder, strconv.Itoa(index))
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
		if err != nil {
			return err
		}
		a.connect, a.cleanUp = append(a.connect, listener.AcceptUnix), append(a.cleanUp, listener.Close)
		programs = slices.Concat(programs, []string{":", "-n", "1"}, l.Agent, []string{path})
	}
	a.commands = []process.Command{{Args: append([]string{l.MPIExec}, programs[1:]...)}}
	return nil
}

// SocketPair returns two ends of a connection: one to keep, and one for a child.
func SocketPair() (near *net.UnixConn, far *os.File, err error) {
	// No other child may inherit an end, or the connection would never close.
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, fmt.Errorf("make a connection to a worker: %w", err)
	}
	own, far := os.NewFile(uintptr(ends[0]), "connection"), os.NewFile(uintptr(ends[1]), "connection")
	defer own.Close()
	connection, err := net.FileConn(own)
	if err != nil {
		return nil, nil, errors.Join(err, far.Close())
	}
	return connection.(*net.UnixConn), far, nil
}
