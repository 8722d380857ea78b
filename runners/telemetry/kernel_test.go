package telemetry

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/warehouse/result/signals"
)

// These tests meet the real kernel. They assert only what other load cannot undo.

// TestMain lets this program stand in for a busy process, or for gatehouse around a shell command.
func TestMain(m *testing.M) {
	switch os.Args[1%len(os.Args)] {
	case "burn":
		runtime.LockOSThread()
		for length, _ := time.ParseDuration(os.Args[2]); threadTime() < length; {
			unix.Getppid()
		}
	case "watch":
		watcher := Start(Options{AdoptOrphans: true})
		command := exec.Command("sh", "-c", os.Args[2], os.Args[0])
		command.Stderr = os.Stderr
		if command.Run() != nil {
			os.Exit(1)
		}
		_, conditions := watcher.Stop(10)
		means := map[string]float64{}
		for _, c := range conditions {
			means[c.Source+" "+c.Signal] = c.Mean
		}
		_ = json.NewEncoder(os.Stdout).Encode(means)
	case "parent":
		if err := beParent(); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
	default:
		m.Run()
	}
}

// watchScript runs a script, in which $0 is this program.
func watchScript(t *testing.T, script string) (means map[string]float64) {
	command := exec.CommandContext(t.Context(), os.Args[0], "watch", script)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil || json.Unmarshal(output, &means) != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return means
}

func TestOrphansAndShortLivesAreOurOwn(t *testing.T) {
	// The orphan is gone, and not a zombie, by the time that the loop ends.
	means := watchScript(t, `orphan=$(setsid "$0" burn 300ms >/dev/null & echo $!)
		for i in 1 2 3 4 5 6 7 8 9 10; do "$0" burn 20ms; done
		while kill -0 $orphan 2>/dev/null; do sleep 0.05; done`)
	if used := means["host "+signals.OwnCPU] * means["host "+signals.Duration]; used < 0.45 {
		t.Errorf("%.2f s of CPU time were counted, of 0.5 s or more", used)
	}
}

func TestAProgramKeepsItsOwnChildren(t *testing.T) {
	if output, err := exec.CommandContext(t.Context(), os.Args[0], "parent").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

// beParent needs a process of its own, since reaping never stops.
func beParent() error {
	adopts := func() bool {
		var set int32
		_ = unix.Prctl(unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&set)), 0, 0, 0)
		return set != 0
	}
	// The children die while others' deaths wake the reaper, and are waited for only then.
	crowd := func() (err error) {
		var children []*exec.Cmd
		for range 20 {
			child := exec.Command("sh", "-c", "true & exit 7")
			children, err = append(children, child), errors.Join(err, child.Start())
		}
		for _, child := range children {
			if waited := child.Wait(); child.ProcessState.ExitCode() != 7 {
				err = errors.Join(err, fmt.Errorf("a child's status was lost: %w", waited))
			}
		}
		return err
	}

	watcher := Start(Options{})
	raw, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", "exit 7"}, nil)
	if err = errors.Join(err, crowd()); err != nil {
		return err
	}
	var status unix.WaitStatus
	_, _ = unix.Wait4(raw, &status, 0, nil)
	if status.ExitStatus() != 7 || adopts() {
		return fmt.Errorf("unasked, it adopts (%t) or reaps (status %d)", adopts(), status.ExitStatus())
	}
	watcher.Stop(1)

	watcher = Start(Options{AdoptOrphans: true})
	err = crowd()
	watcher.Stop(1)
	if adopts() {
		return errors.New("it adopts after the recording")
	}
	return errors.Join(err, crowd())
}

func TestAHogOnOurCoreIsContention(t *testing.T) {
	var allowed unix.CPUSet
	_ = unix.SchedGetaffinity(0, &allowed)
	core := 0
	for !allowed.IsSet(core) {
		core++
	}
	hog := exec.CommandContext(t.Context(), "taskset", "-c", strconv.Itoa(core), os.Args[0], "burn", "20s")
	if err := hog.Start(); err != nil {
		t.Skip(err)
	}
	defer func() { _, _ = hog.Process.Kill(), hog.Wait() }()
	means := watchScript(t, fmt.Sprintf(`taskset -c %d "$0" burn 300ms`, core))
	if lost := means["host "+signals.CPUContention]; lost < 0.2 {
		t.Errorf("contention is %.2f, where about half was lost: %v", lost, means)
	}
}

func TestANamespaceThatTheSuiteEnters(t *testing.T) {
	unshare := enginetest.OwnNetwork(t, "ip link add near type veth")
	// What is sent at the very end is counted, though no process is left to be asked.
	means := watchScript(t, unshare+` bash -ec 'ip link add near type veth peer far
		ip address add 192.0.2.1/24 dev near; ip link set near mtu 1400 up; ip link set far up
		ip neighbour add 192.0.2.2 lladdr 02:00:00:00:00:02 dev near
		sleep 1.5; for i in {1..200}; do echo > /dev/udp/192.0.2.2/9; done'`)
	if sent := means["near@netns1 "+signals.TransmitPackets] * means["host "+signals.Duration]; sent < 190 {
		t.Errorf("%.0f of 200 packets were counted: %v", sent, means)
	}
	if _, found := means["tcp@netns1 "+signals.Retransmits]; !found {
		t.Errorf("its TCP was not read: %v", means)
	}
}

// BenchmarkOverhead watches for ten seconds at the default interval, and reports
// all the CPU time that this process uses meanwhile, as a share of one core.
func BenchmarkOverhead(b *testing.B) {
	for name, options := range map[string]func(*testing.B) Options{"this machine": func(*testing.B) Options { return Options{} }, "large host": largeHost} {
		b.Run(name, func(b *testing.B) {
			o := options(b)
			var share float64
			for b.Loop() {
				suite := exec.Command("sleep", "10")
				watcher := Start(o)
				runtime.GC()
				before := processTime()
				if err := suite.Run(); err != nil {
					b.Fatal(err)
				}
				share = (processTime() - before).Seconds() / time.Since(watcher.Began).Seconds()
				watcher.Stop(240)
			}
			b.ReportMetric(100*share, "%core")
		})
	}
}

func processTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now)
	return time.Duration(now.Nano())
}

// largeHost has 128 cores, 2,000 processes, 8 ranks of 200 threads, 8 GPUs, 8 RDMA ports and 500 interfaces.
func largeHost(b *testing.B) Options {
	m := newTree(b)
	var stat, dev strings.Builder
	for i := range 2000 {
		m.process(1000+i, 1, 0)
		if i < 128 {
			fmt.Fprintf(&stat, "cpu%d 123456 0 12345 1234567 0 0 0 0 0 0\n", i)
		}
		if i < 500 {
			dev.WriteString(devLine(fmt.Sprint("eth", i), 1e12, 1e9, 0, 0))
		}
	}
	m.write("proc", "stat", stat.String(), "100/net/dev", dev.String())
	var cards []*fakeCard
	for i := range 8 {
		m.process(200+i, 100, 0)
		for thread := range 200 {
			m.write(fmt.Sprint("proc/", 200+i, "/task/", 10_000+thread), "schedstat", "1 1 1")
		}
		m.write(fmt.Sprint("sys/class/net/eth", i), "device/numa_node", 0, "mtu", 9000)
		port := fmt.Sprint("sys/class/infiniband/mlx5_", i, "/ports/1")
		m.write(port, "state", "4: ACTIVE")
		for _, files := range portCounters {
			for _, file := range files {
				m.write(port, file, 1)
			}
		}
		cards = append(cards, &fakeCard{busy: 100, pids: []uint32{uint32(200 + i)}})
	}
	o := withCards(cards...)
	o.root, o.adapters = m.root, fakeAdapters{}
	return o
}
