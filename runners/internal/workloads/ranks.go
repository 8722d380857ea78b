package workloads

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"gatehouse/native"
	"gatehouse/native/bench"
	"gatehouse/runners/internal/python"
)

const cpu, cuda = "cpu", "cuda"

func (r Request) hasRemoteHost() bool {
	return slices.ContainsFunc(r.Hosts, func(host string) bool { return host != "localhost" })
}

// validateRanks checks the settings of a suite that runs under torchrun.
func (r Request) validateRanks() error {
	if strings.HasPrefix(r.Device, "cuda:") {
		return errors.New("each rank has a GPU of its own: set device to cuda, and choose the GPUs with CUDA_VISIBLE_DEVICES in env")
	}
	if r.Rendezvous != "" && len(r.Hosts) == 0 {
		return errors.New("rendezvous is where other hosts find the first: list them in hosts, or leave it out")
	}
	_, _, err := r.rendezvous()
	// Ranks and hosts follow the rules of the collectives suite.
	return cmp.Or(native.Request{Suite: "collectives", Group: r.Group}.Validate(), err)
}

func (r Request) rendezvous() (address string, port int, err error) {
	address = strings.Trim(r.Rendezvous, "[]")
	if host, number, unsplit := net.SplitHostPort(r.Rendezvous); unsplit == nil {
		address = host
		if port, err = strconv.Atoi(number); err != nil || port < 1 || port > 65535 {
			address = ""
		}
	}
	switch {
	case r.Rendezvous != "" && (address == "" || strings.ContainsAny(address, " /@") || strings.Contains(address, ":") && net.ParseIP(address) == nil):
		return "", 0, fmt.Errorf("rendezvous is %q: give the first host's address, such as 10.0.0.1 or node1:29500", r.Rendezvous)
	case address != "":
	case len(r.Hosts) < 2:
		address = "127.0.0.1"
	case r.Hosts[0] == "localhost":
		address, err = os.Hostname()
	default:
		address = withoutUser(r.Hosts[0])
	}
	return address, port, err
}

func withoutUser(host string) string { return host[strings.LastIndexByte(host, '@')+1:] }

// onRanks readies a plan for torchrun, and returns the counts of ranks to measure.
func (r Request) onRanks(plan *python.Plan) (counts []int, err error) {
	plan.Hosts, plan.RemoteShell = r.Hosts, r.Shell()
	if plan.Address, plan.Port, err = r.rendezvous(); err != nil {
		return nil, err
	}
	if len(r.Hosts) > 1 && r.Rendezvous == "" {
		plan.Peer = withoutUser(r.Hosts[1])
	}
	plan.Device, counts = cpu, []int{max(r.HostCount(), 2)}
	if r.Device == cuda || r.Device == "" && r.GPUs > 0 {
		plan.Device, counts = cuda, []int{max(r.GPUs, 1) * r.HostCount()}
	}
	return slices.Sorted(slices.Values(bench.Chosen(r.Ranks, counts...))), nil
}

// onOneDevice readies a plan for a single process.
func (r Request) onOneDevice(plan *python.Plan) {
	plan.Device = r.Device
	switch {
	case r.Device == "" && r.GPUs == 0:
		plan.Device = cpu
	case r.Device == "" || r.Device == cuda:
		plan.Device = "cuda:0"
	}
}

// lacking says why this machine has too few GPUs for a case, if it has.
func (r Request) lacking(device string, ranks int) string {
	needed, advice := ranks/r.HostCount(), "lower ranks"
	if index, numbered := strings.CutPrefix(device, "cuda:"); numbered {
		needed, _ = strconv.Atoi(index)
		needed++
	}
	switch {
	case device == cpu || needed <= r.GPUs:
		return ""
	case r.GPUs == 0 && len(r.Hosts) > 0 && !slices.Contains(r.Hosts, "localhost"):
		return "" // this is a login node, which cannot count the hosts' GPUs
	case r.GPUs == 0:
		return `it needs a GPU, and PyTorch can use none here; write "device: cpu", or check nvidia-smi and that PyTorch is built for CUDA`
	case ranks == 0:
		advice = "choose a lower device"
	}
	return fmt.Sprintf("it needs %d GPUs on a host, and PyTorch can use %d here; %s", needed, r.GPUs, advice)
}
