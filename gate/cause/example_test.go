package cause_test

import (
	"fmt"

	"gatehouse/gate/cause"
)

func ExampleFind() {
	for _, c := range cause.Find(cause.Evidence{
		Before: map[string]string{"driver": "570.86", "nccl": "2.27.5"},
		After:  map[string]string{"driver": "570.86", "nccl": "2.28.3", "mpi": "recorded on this side only"},
	}) {
		fmt.Println(c.Kind+":", c.Evidence)
	}
	// Output: environment: nccl went from 2.27.5 to 2.28.3.
}
