package secrets

import (
	"encoding/base64"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// shortestValue keeps a placeholder such as "x" from being blanked out of every word.
const shortestValue = 6

// shortestRandom is the least that looksRandom takes.
const shortestRandom = 16

// knowledge is never changed, but replaced.
type knowledge struct{ names, output values }

var (
	current     atomic.Pointer[knowledge]
	learning    sync.Mutex
	environment sync.Once
)

func learnt() *knowledge {
	environment.Do(func() { Learn(os.Environ()...) })
	return current.Load()
}

func learn(more knowledge) {
	learning.Lock()
	defer learning.Unlock()
	if old := current.Load(); old != nil {
		more = knowledge{append(more.names, old.names...), append(more.output, old.output...)}
	}
	distinct := func(list values) values { return slices.Compact(slices.Sorted(slices.Values(list))) }
	current.Store(&knowledge{distinct(more.names), distinct(slices.Concat(more.names, more.output))})
}

// Add makes a value known that is a secret for certain.
func Add(secret string) { learn(knowledge{names: spellings(secret)}) }

var (
	variable       = regexp.MustCompile(`^[\w.-]+$`)
	commitVariable = regexp.MustCompile(`^\w*(?:SHA|COMMIT|REVISION)\w*=([\da-f]{7,64})$`)
)

// Learn makes known the secrets in variables, given as NAME=VALUE, and in command lines.
// This process's own environment is known from the start.
func Learn(texts ...string) {
	var found, commits []string
	for _, text := range texts {
		if match := commitVariable.FindStringSubmatch(text); match != nil {
			commits = append(commits, match[1])
		}
		for _, s := range findShapes(text) {
			found = append(found, text[s.from:s.to])
		}
		if name, value, _ := strings.Cut(text, "="); variable.MatchString(name) && (holds(name, value) || isPlainToken(name, value)) {
			found = append(found, value)
		}
	}
	var more knowledge
	for _, secret := range found {
		switch {
		case slices.Contains(commits, secret), isFile(secret):
		case isPlain(secret):
			more.output = append(more.output, spellings(secret)...)
		default:
			more.names = append(more.names, spellings(secret)...)
		}
	}
	learn(more)
}

// isPlainToken is true of a word or number that a variable calls a token. As a parameter, it would be a setting.
func isPlainToken(name, value string) bool {
	return len(value) >= shortestToken && isPlain(value) && IsName(name)
}

func isFile(value string) bool {
	if !strings.HasPrefix(value, "/") {
		return false
	}
	_, err := os.Stat(value)
	return err == nil
}

// spellings are the ways in which programs print a value. One of several lines may be printed line by line.
func spellings(secret string) (all values) {
	if secret = strings.TrimSpace(secret); len(secret) < shortestValue {
		return nil
	}
	quoted := strconv.Quote(secret)
	all = values{secret, quoted[1 : len(quoted)-1], url.QueryEscape(secret), base64.RawStdEncoding.EncodeToString([]byte(secret))}
	// Within a longer text, such as "user:secret", its base64 depends on where it starts.
	for skip := range 3 {
		if rest := secret[skip:]; len(rest) >= shortestValue {
			all = append(all, base64.RawStdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])))
		}
	}
	// A message may cut it short.
	if start := secret[:min(len(secret), shortestRandom)]; looksRandom(start) {
		all = append(all, start)
	}
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); looksRandom(line) {
			all = append(all, line)
		}
	}
	return all
}
