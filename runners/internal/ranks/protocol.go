// Package ranks starts and supervises the worker processes of one measurement,
// native or Python, on this host or several. It tells them when to take samples,
// and names the rank that dies or holds up the rest.
//
// The supervisor starts agents, and an agent runs the ranks: one native worker,
// or a host's Python workers. Its standard input and output are its connection,
// which thus passes through a remote shell. Under mpiexec, which passes on
// neither, it connects to the socket that its last argument names. An agent says
// how its ranks ended, and kills even a frozen one when its connection closes.
//
// Both directions carry lines of JSON. Down go a [Start] and then [Reply] lines,
// which every rank gets. Up come [Message] lines. A rank takes samples only on a
// bench.Order: rank 0 sends its bench.Progress, and all wait for the reply.
package ranks

import (
	"encoding/json"

	"gatehouse/native/bench"
	"gatehouse/warehouse/result"
)

// Start is the first line that an agent reads.
type Start struct {
	Rank       int      `json:"rank"` // the first that it runs
	Dir        string   `json:"dir"`
	Env        []string `json:"env,omitempty"` // to add to its own; anyone could read them on a command line
	Assignment any      `json:"assignment"`
}

// Reply answers a Message's Shared or Progress.
type Reply struct {
	Shared json.RawMessage `json:"shared,omitempty"`
	Order  bench.Order     `json:"order"`
	Alone  bool            `json:"alone,omitempty"` // as in the Message: agents pass it to rank 0 only
}

// Message is a line from a rank, or from its agent.
type Message struct {
	Rank int `json:"rank"` // negative: none

	Shared   json.RawMessage `json:"shared,omitempty"` // for all, such as where to meet
	Progress *bench.Progress `json:"progress,omitempty"`
	Alone    bool            `json:"alone,omitempty"`  // the progress is rank 0's own, and no other rank waits for the order
	Report   any             `json:"report,omitempty"` // of results, in the form that its kind of worker has

	Position *Position `json:"position,omitempty"` // sent a few times a second, as a sign of life
	Ready    bool      `json:"ready,omitempty"`    // setting up is over
	Failure  *Failure  `json:"failure,omitempty"`
	Gone     bool      `json:"gone,omitempty"`   // it has ended, and how is not known yet
	Status   *int      `json:"status,omitempty"` // an exit status, or a signal's number negated
}

// Position is how far a rank has come. All count alike, so the lowest is behind.
type Position struct {
	Count int64  `json:"count"`
	Doing string `json:"doing"`
	Line  string `json:"line,omitempty"` // in the team's own code
}

// Failure is the error that a rank is about to exit with.
type Failure struct {
	Outcome result.Outcome `json:"outcome"`
	Message string         `json:"message"`
	Trace   string         `json:"trace"`
	Setting bool           `json:"setting"` // one of the suite's is at fault, and not the code
}
