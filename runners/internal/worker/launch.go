package worker

import (
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatehouse/native"
	"gatehouse/runners/internal/process"
)

// rank is the supervisor's end of one worker.
type rank struct {
	host   string // empty where no hosts were named
	onHost int
	// connect waits for the worker's channel, and fails once the crew is dismissed.
	connect func() (*net.UnixConn, error)
}

// crew is the workers that run together, and the job that starts them.
type crew struct {
	job     process.Job
	ranks   []rank
	cleanUp []func() error
}

func (c *crew) dismiss() {
	for _, release := range slices.Backward(c.cleanUp) {
		_ = release()
	}
}

// assemble readies count workers. Dismiss the crew even after an error.
func (c *crew) assemble(plan native.Plan, count int, forwarded []string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	plain := c.job.Env // for the remote shell, which the libraries preloaded for a worker may not suit
	c.job.Env = slices.Concat(plain, plan.Env)
	if plan.MPIExec != "" {
		return c.throughMPI(plan.MPIExec, program, count)
	}
	c.job.Env = append(c.job.Env, roleVariable+"="+workerRole)
	hosts := plan.Group.Hosts
	if len(hosts) == 0 {
		hosts = []string{""}
	}
	for _, host := range hosts {
		for onHost := range count / len(hosts) {
			near, far, err := socketPair()
			if err != nil {
				return err
			}
			c.cleanUp = append(c.cleanUp, far.Close)
			command := process.Command{Args: []string{program}, Stdin: far}
			if host != "" && host != "localhost" {
				line := remoteCommand(program, c.job.Dir, c.job.Env, slices.Concat(forwarded, plan.Env))
				command.Args, command.Stdout = append(strings.Fields(plan.Group.Shell()), host, line), far
				command.Env = plain
			}
			c.ranks = append(c.ranks, rank{host, onHost, func() (*net.UnixConn, error) { return near, nil }})
			if count > 1 || host != "" {
				command.Name = name(len(c.ranks)-1, host)
			}
			c.job.Commands = append(c.job.Commands, command)
		}
	}
	return nil
}

// throughMPI has each rank's keeper call back, since mpiexec passes on no channel.
func (c *crew) throughMPI(mpiexec, program string, count int) error {
	parent := os.TempDir()
	if len(parent) > 64 { // a socket's path has about a hundred bytes
		parent = "/tmp"
	}
	folder, err := os.MkdirTemp(parent, "gatehouse-")
	if err != nil {
		return err
	}
	c.cleanUp = append(c.cleanUp, func() error { return os.RemoveAll(folder) })
	var programs []string
	for index := range count {
		path := filepath.Join(folder, strconv.Itoa(index))
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
		if err != nil {
			return err
		}
		c.cleanUp = append(c.cleanUp, listener.Close)
		c.ranks = append(c.ranks, rank{onHost: index, connect: listener.AcceptUnix})
		programs = append(programs, ":", "-n", "1", program, path)
	}
	c.job.Env = append(c.job.Env, roleVariable+"="+keeperRole)
	c.job.Commands = []process.Command{{Args: append([]string{mpiexec}, programs[1:]...)}}
	return nil
}

// tuning matches the variables that shape a collective, and so go to every host.
var tuning = regexp.MustCompile(`^((NCCL|CUDA|UCX|FI|OFI)_\w+|LD_LIBRARY_PATH)=`)

// remoteCommand is a line for a POSIX shell. The rest of the environment stays
// here: a command line can be read by every user of both hosts.
func remoteCommand(program, dir string, environment, forwarded []string) string {
	words := []string{"cd", process.Quote(dir), "2>/dev/null;", "exec", "env", roleVariable + "=" + keeperRole}
	for _, variable := range environment {
		if tuning.MatchString(variable) || slices.Contains(forwarded, variable) {
			words = append(words, process.Quote(variable))
		}
	}
	return strings.Join(append(words, process.Quote(program)), " ")
}

func name(index int, host string) string {
	if host == "" {
		return "rank " + strconv.Itoa(index)
	}
	return "rank " + strconv.Itoa(index) + " (" + host + ")"
}
