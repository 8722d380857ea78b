// Package host reads what this machine is, and what about it would disturb a measurement.
package host

import (
	"cmp"
	"runtime"
	"sync"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/unix"
)

// GPUs returns the machine's NVIDIA GPUs. It asks the driver only once.
var GPUs = sync.OnceValue(func() Inventory { return takeInventory(nvml.New()) })

// CPU is the processor's model name, or its architecture where it has none.
func CPU() string { return cmp.Or(cpuid.CPU.BrandName, runtime.GOARCH) }

// Versions lists the system software beneath every suite.
func Versions() map[string]string {
	versions := map[string]string{}
	var system unix.Utsname
	if unix.Uname(&system) == nil {
		versions["kernel"] = unix.ByteSliceToString(system.Release[:])
	}
	if driver := GPUs().driver; driver != "" {
		versions["driver"] = driver
	}
	return versions
}
