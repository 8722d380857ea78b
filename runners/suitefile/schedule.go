package suitefile

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"gatehouse/internal/display"
	"gatehouse/runners/strictyaml"
)

// Schedule says when CI spends time on a suite. A pull request cannot change it for itself.
type Schedule struct {
	When   []Occasion    `yaml:"when" help:"The occasions on which ci measures this suite. Default: all."` // all of them, if not given
	Paths  []Pattern     `yaml:"paths" help:"ci measures this suite only if a matching file changed. ! takes paths out again."`
	Budget time.Duration `yaml:"budget" help:"The most time that the suite takes in one job of ci, with all its cells and attempts."`
}

// Occasion is what a CI job runs for.
type Occasion string

// The occasions.
const (
	OnPullRequest Occasion = "pull_request"
	InQueue       Occasion = "queue"
	OnMain        Occasion = "main"
	Nightly       Occasion = "nightly"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (o *Occasion) UnmarshalText(text []byte) error {
	known := []string{string(OnPullRequest), string(InQueue), string(OnMain), string(Nightly)}
	name := strings.NewReplacer(" ", "_", "-", "_").Replace(strictyaml.Word(text))
	if !slices.Contains(known, name) {
		return fmt.Errorf("there is no occasion %q: %s", text, display.Hint(name, known))
	}
	*o = Occasion(name)
	return nil
}

// RunsOn reports whether the suite is for any of these occasions.
func (s Schedule) RunsOn(occasions ...Occasion) bool {
	return s.When == nil || slices.ContainsFunc(occasions, func(o Occasion) bool { return slices.Contains(s.When, o) })
}

// Pattern picks paths from the repository's root, and all that is under them.
// After "!" it takes them out again.
type Pattern struct {
	glob    string
	negated bool
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(text []byte) error {
	glob, negated := strings.CutPrefix(strings.TrimSpace(string(text)), "!")
	if glob == "" || !doublestar.ValidatePattern(glob) || strings.Contains(glob, `\`) || strings.HasPrefix(glob, "../") {
		return fmt.Errorf(`%q is not a pattern of paths: write it in quotes, from the repository's root, like "src/**/*.cu" or "!docs"`, text)
	}
	if glob = strings.TrimPrefix(path.Clean("/"+glob), "/"); glob == "" {
		glob = "**"
	}
	*p = Pattern{glob, negated}
	return nil
}

// Covers reports whether a change to this file matters to the suite. The last
// pattern that matches decides.
func (s Schedule) Covers(file string) bool {
	for _, pattern := range slices.Backward(s.Paths) {
		if doublestar.MatchUnvalidated(pattern.glob, file) || doublestar.MatchUnvalidated(pattern.glob+"/**", file) {
			return !pattern.negated
		}
	}
	return len(s.Paths) == 0 || s.Paths[0].negated
}
