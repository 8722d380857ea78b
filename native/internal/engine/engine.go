// Package engine finds PyTorch, MPI and NCCL on a runner and compiles shims
// against them. It loads none of them.
package engine

import "errors"

// ErrMissing is wrapped by every error about something that is not installed.
var ErrMissing = errors.New("missing engine")
