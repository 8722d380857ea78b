package config

import "gatehouse/runners"

// Workload are the keys of the suites that run in Python.
type Workload struct{}

func (Workload) runner() runners.Workload { return runners.Workload{} }
