package gate

import (
	"runtime"
	"sync"
)

// inParallel calls work for each index below count, on all cores if there are enough to share.
func inParallel(count int, work func(i int)) {
	const leastShare = 200
	workers := min(runtime.GOMAXPROCS(0), 1+count/leastShare)
	share := func(worker int) {
		for i := count * worker / workers; i < count*(worker+1)/workers; i++ {
			work(i)
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		others.Go(func() { share(worker) })
	}
	share(0)
	others.Wait()
}
