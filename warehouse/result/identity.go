package result

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"time"
)

// Identity returns the run's id and a digest of its content. The id is the one
// given, or else the start of the digest.
//
// The digest covers the testbed, commit, role, stated time and what was
// measured. It leaves out what differs when another job loads the same file:
// the job, host, branch and suite, and the order of the results. Stored digests
// are compared with new ones, so this encoding cannot change.
func (r *Run) Identity() (id, digest string) {
	const usualBytes, hashedAtOnce = 80, 4096
	encoded := make([][]byte, len(r.Results))
	e, key := make(encoder, 0, usualBytes*len(r.Results)), make([]byte, 0, usualBytes)
	var names []string
	for i := range r.Results {
		res, start := &r.Results[i], len(e)
		key, names = res.appendKey(key[:0], names)
		e.bytes(key)
		e.text(res.Unit, string(res.Better), string(res.Outcome))
		if res.Value != nil {
			e.numbers([]float64{*res.Value})
		}
		e.numbers(res.Samples, res.Warmup, res.Curve.X, res.Curve.Y)
		encoded[i] = e[start:]
	}
	slices.SortFunc(encoded, bytes.Compare)

	stated := ""
	if !r.Time.IsZero() {
		// The warehouse keeps microseconds.
		stated = r.Time.UTC().Truncate(time.Microsecond).Format(time.RFC3339Nano)
	}
	e = nil
	e.text(r.Testbed, strings.ToLower(r.Commit), string(r.Role), stated)
	hash := sha256.New()
	for _, item := range encoded {
		e.bytes(item)
		if len(e) > hashedAtOnce {
			hash.Write(e)
			e = e[:0]
		}
	}
	hash.Write(e)
	digest = hex.EncodeToString(hash.Sum(nil))
	if r.ID != "" {
		return r.ID, digest
	}
	return digest[:20], digest
}

// encoder puts a length before every item, so that no two contents encode alike.
type encoder []byte

func (e *encoder) text(texts ...string) {
	for _, text := range texts {
		*e = append(binary.AppendUvarint(*e, uint64(len(text))), text...)
	}
}

func (e *encoder) bytes(item []byte) {
	*e = append(binary.AppendUvarint(*e, uint64(len(item))), item...)
}

func (e *encoder) numbers(lists ...[]float64) {
	for _, list := range lists {
		*e = binary.AppendUvarint(*e, uint64(len(list)))
		for _, number := range list {
			*e = binary.BigEndian.AppendUint64(*e, math.Float64bits(number))
		}
	}
}
