package runners

import (
	"time"

	"gatehouse/warehouse/formats"
)

// Suite says what to measure. Exactly one of Builtin, Command, Script and Function
// is set. The fields are a suite's keys in gatehouse.yaml, which docs/suites.md
// describes, and one that is zero has its default.
type Suite struct {
	Name    string // the run's Suite
	Builtin string // one of [Builtins]

	Command string          // a shell command that measures and reports
	Output  string          // a glob of the files that Command writes; empty: its standard output
	Formats formats.Options // how to read that, where it is in no known format

	Script   string // a PyTorch training script and its arguments, whose optimizer's steps are timed
	Function string // "module:name" of a Python function that does one step

	Setup  string // a shell command that runs first, such as a build
	Python string // the interpreter whose environment supplies PyTorch and, if it has it, MPI
	Device string // "cpu", "cuda" or "cuda:N"; empty: the first GPU if the engine can use it, else the CPU

	Timing   Timing
	Choices  Choices
	Group    Group
	Workload Workload
	Serving  Serving

	// Params are one cell of a grid. The suite's processes see each as MATRIX_NAME.
	Params map[string]string
	// P2P switches NCCL's peer-to-peer transfers on or off; nil: as the environment has it.
	P2P *bool

	Env     map[string]string
	Timeout time.Duration // of the measurement alone; 0: an hour, or ten minutes if Quick
	Quick   bool          // asks for the suite's small size, which has a history of its own
}

// Timing says how long each case is sampled. It does not apply to a Command.
type Timing struct {
	Warmup        int           // untimed iterations; 0: 5
	Iterations    int           // timed ones, unless the median is well known sooner; 0: 50
	MinIterations int           // before it may stop for that reason; 0: 30
	MaxTime       time.Duration // after which it stops in any case; 0: five minutes
}

// Choices narrow or widen a built-in suite's grid of cases. Every combination is measured.
type Choices struct {
	Models      []string // such as "gpt-mini" or "resnet18"
	Sizes       []string // "tiny" to "large", or a collective's bytes, such as "64MiB"
	Types       []string // such as "fp32" or "bf16"
	Operators   []string // names or families, such as "matmul" or "norms"
	Batches     []int
	Lengths     []int   // of sequences, in tokens
	LimitVRAMGB float64 // the most that tensors may hold, in GiB
}

// Group says which ranks work together, in collectives and under torchrun.
type Group struct {
	Transport   string   // of collectives, "mpi" or "nccl"; empty: NCCL where it has two GPUs, else MPI
	Collectives []string // such as "all_reduce"; empty: all seven
	Ranks       []int    // counts to measure in turn; empty: every GPU, or 2 on the CPU

	// Hosts share the ranks evenly; empty: this one. Each must have the engines
	// at the same paths as here, and for collectives the running program too.
	Hosts []string
	// RemoteShell is given a host and a command line to run there; empty: ssh.
	RemoteShell string
	// RankTimeout is how long the ranks may go without progress; 0: two minutes
	// in a built-in suite, else no limit.
	RankTimeout time.Duration
}

// Workload holds the settings of the built-in suites that run in Python.
type Workload struct {
	// Of distributed.
	Modes        []string // "ddp", "fsdp", "fsdp2" or "tp"; empty: all that apply
	LearningRate float64  // also of compression
	BucketMB     float64  // of DDP's gradient buckets, in MiB
	Rendezvous   string   // "address" or "address:port" of the first host, as the others reach it

	// Of the faults in distributed.
	SlowRank        *int // is slowed by SlowBy in every step; nil: the last
	SlowBy          time.Duration
	KillRank        *int // is killed at the start of step KillAtStep; nil: the last
	KillAtStep      int
	CheckpointEvery int    // steps
	CheckpointDir   string // which all hosts share; empty: a temporary folder

	// Of models.
	ImageSizes []int    // pixels to a side; also of distributed and frameworks
	Phases     []string // "load", "inference" or "training"
	Executions []string // "eager" or "compiled"
	Threads    int      // also of compression and frameworks

	// Of compression.
	Methods    []string  // "quantization", "pruning" or "distillation"
	Bits       []int     // 16, 8 or 4
	Sparsities []float64 // in percent

	// Of frameworks.
	Frameworks   []string          // "pytorch", "onnxruntime" or "tensorflow"
	Pythons      map[string]string // the interpreter of each framework that has its own
	Scenarios    []string          // "single-stream", "offline" or "server"
	LatencyBound time.Duration     // which 99% of a server's queries have to meet
	MinDuration  time.Duration     // of each framework's rounds in a scenario, together
}
