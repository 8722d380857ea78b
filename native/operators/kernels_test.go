package operators

import (
	"errors"
	"testing"

	"gatehouse/native/bench"
)

func TestChecksPassTheKernelsAndCatchOneSlip(t *testing.T) {
	slips := map[string]func(kernel){
		"memory":  func(k kernel) { k.(*triad).out[1000]++ },
		"compute": func(k kernel) { k.(*multiplyAdd).steps++ },
		"matmul":  func(k kernel) { k.(*matmul).out[1000]++ },
	}
	for _, op := range operators {
		for _, size := range []int{op.quick, min(op.full, 32<<20)} {
			k := op.build(size)
			k.run()
			if err := k.check(); err != nil {
				t.Errorf("%s at %d: %v", op.name, size, err)
			}
			slips[op.name](k)
			if err := k.check(); !errors.Is(err, bench.ErrWrong) {
				t.Errorf("%s at %d: got %v after a slip", op.name, size, err)
			}
		}
	}
}
