package github

import (
	"crypto/rand"
	"fmt"
	"io"
	"sync"
)

// Guard stops the Actions runner from obeying workflow commands until resume
// is called, so that a benchmark's output stays output. Indenting it would not
// do: the runner obeys ##[command] anywhere in a line.
//
// The runner reads standard output and standard error apart, so w should be the
// stream that carries the children's output.
func Guard(w io.Writer) (resume func()) {
	token := rand.Text()
	fmt.Fprintf(w, "::stop-commands::%s\n", token)
	return sync.OnceFunc(func() {
		// A child may have left its last line open.
		fmt.Fprintf(w, "\n::%s::\n", token)
	})
}
