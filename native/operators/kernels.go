package operators

// #cgo CFLAGS: -O3
// #include "kernels.h"
import "C"

import (
	"fmt"
	"math"

	"gatehouse/native/bench"
)

// kernel is a C function with its inputs.
type kernel interface {
	run()
	work() float64 // bytes or floating-point operations in one run
	check() error  // of the last run's output
}

func compiler() string { return C.GoString(C.gh_compiler()) }

// wholeNumbers are small enough for float32 to add and multiply them exactly.
func wholeNumbers(count, period int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(i%period - period/2)
	}
	return values
}

func floats(values []float32) *C.float { return (*C.float)(&values[0]) }

type triad struct{ out, a, b []float32 }

const triadScale = 3

func newTriad(bytes int) kernel {
	count := bytes / 4
	return &triad{make([]float32, count), wholeNumbers(count, 251), wholeNumbers(count, 127)}
}

func (k *triad) run() {
	C.gh_triad(floats(k.out), floats(k.a), floats(k.b), triadScale, C.size_t(len(k.out)))
}

func (k *triad) work() float64 { return 3 * 4 * float64(len(k.out)) }

func (k *triad) check() error {
	for i, got := range k.out {
		if want := k.a[i] + triadScale*k.b[i]; got != want {
			return fmt.Errorf("%w: element %d is %g, not %g", bench.ErrWrong, i, got, want)
		}
	}
	return nil
}

type multiplyAdd struct {
	steps  int
	values [C.GH_CHAINS]float64
}

// The factor is so near to 1 that the chains are still moving at their end:
// a step left out shows in the result.
const chainFactor, chainAddend = 1 - 1.0/(1<<24), 1.0

func newMultiplyAdd(steps int) kernel { return &multiplyAdd{steps: steps} }

func (k *multiplyAdd) run() {
	for chain := range k.values {
		k.values[chain] = float64(chain)
	}
	C.gh_multiply_add((*C.double)(&k.values[0]), chainFactor, chainAddend, C.size_t(k.steps))
}

func (k *multiplyAdd) work() float64 { return 2 * float64(len(k.values)) * float64(k.steps) }

func (k *multiplyAdd) check() error {
	const limit = chainAddend / (1 - chainFactor)
	decay := math.Exp(float64(k.steps) * math.Log1p(chainFactor-1))
	for chain, got := range k.values {
		if want := limit + (float64(chain)-limit)*decay; !(math.Abs(got-want) < 0.1) {
			return fmt.Errorf("%w: chain %d ends at %g, not %g", bench.ErrWrong, chain, got, want)
		}
	}
	return nil
}

type matmul struct {
	n         int
	out, a, b []float32
}

func newMatmul(n int) kernel {
	return &matmul{n, make([]float32, n*n), wholeNumbers(n*n, 13), wholeNumbers(n*n, 11)}
}

func (k *matmul) run() { C.gh_matmul(floats(k.out), floats(k.a), floats(k.b), C.size_t(k.n)) }

func (k *matmul) work() float64 { return 2 * math.Pow(float64(k.n), 3) }

// check is Freivalds' test, out·v = a·(b·v), which needs no second product.
func (k *matmul) check() error {
	apply := func(matrix []float32, vector []float64) []float64 {
		product := make([]float64, k.n)
		for i, element := range matrix {
			product[i/k.n] += float64(element) * vector[i%k.n]
		}
		return product
	}
	vector := make([]float64, k.n)
	for i := range vector {
		vector[i] = float64(i + 1)
	}
	want := apply(k.a, apply(k.b, vector))
	for row, got := range apply(k.out, vector) {
		if got != want[row] {
			return fmt.Errorf("%w: row %d of the product is off", bench.ErrWrong, row)
		}
	}
	return nil
}
