package ingest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gatehouse/cmd/internal/git"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// pathLabels are the dates and commits in the paths of some files. One path alone
// cannot tell a night from a model's release, or a commit from a word; many can.
type pathLabels struct {
	stamps    map[string][]text.Stamp // by path
	described map[string]bool         // the paths of which a template says the time or the commit
	known     map[string]git.Dated    // by each spelling
	inGit     bool                    // whether git knows any of the paths' words
	values    map[slot]map[string]bool
	commits   map[string]bool // the slots that hold commits
}

type slot struct {
	before string
	isDate bool
}

func slotOf(stamp text.Stamp) slot { return slot{stamp.Slot, !stamp.Time.IsZero()} }

func (rd *Reader) labelsIn(ctx context.Context, sources []source) (_ *pathLabels, err error) {
	c := &pathLabels{stamps: map[string][]text.Stamp{}, described: map[string]bool{}, values: map[slot]map[string]bool{}, commits: map[string]bool{}}
	inPaths, names, latest := []text.Stamp{}, map[string]bool{}, time.Now().Add(day)
	for _, s := range sources {
		for _, run := range s.runs {
			names[run.Commit] = true
		}
		if fields := rd.fieldsOf(s.path); fields["time"]+fields["day"]+fields["commit"] != "" {
			c.described[s.path] = true
			continue
		}
		stamps, _ := text.Stamps(s.path)
		c.stamps[s.path] = slices.DeleteFunc(stamps, func(stamp text.Stamp) bool { return stamp.Time.After(latest) })
		for _, stamp := range c.stamps[s.path] {
			if c.values[slotOf(stamp)] == nil {
				c.values[slotOf(stamp)] = map[string]bool{}
			}
			c.values[slotOf(stamp)][stamp.Text] = true
			if stamp.Time.IsZero() {
				names[stamp.Text], inPaths = true, append(inPaths, stamp)
			}
		}
	}
	if c.known, err = rd.place.Repo.Dates(ctx, slices.Collect(maps.Keys(names))); err != nil {
		return nil, err
	}
	c.inGit = slices.ContainsFunc(inPaths, func(stamp text.Stamp) bool { return c.known[stamp.Text].ID != "" })
	for _, stamp := range inPaths {
		if c.known[stamp.Text].ID != "" || !c.inGit && stamp.LooksLikeCommit() && (c.varies(stamp) || len(stamp.Text) == 40) {
			c.commits[stamp.Slot] = true
		}
	}
	for _, commit := range slices.Collect(maps.Values(c.known)) {
		c.known[commit.ID] = commit
	}
	return c, nil
}

// fieldsOf returns what the templates in force say of a path.
func (rd *Reader) fieldsOf(path string) map[string]string {
	fields := map[string]string{}
	for _, entry := range rd.imports {
		maps.Copy(fields, entry.Path.Match(path))
	}
	return fields
}

func (c *pathLabels) varies(stamp text.Stamp) bool { return len(c.values[slotOf(stamp)]) > 1 }

// timeIn returns the date in a path, or zero. Of dates that disagree, it
// sets aside those that other files have too, such as a backup's or a model's.
func (c *pathLabels) timeIn(path string) (time.Time, error) {
	dates := slices.DeleteFunc(slices.Clone(c.stamps[path]), func(stamp text.Stamp) bool { return stamp.Time.IsZero() })
	if len(dates) == 0 {
		return time.Time{}, nil
	}
	varying := slices.DeleteFunc(slices.Clone(dates), func(stamp text.Stamp) bool { return !c.varies(stamp) })
	for _, candidates := range [][]text.Stamp{dates, varying} {
		if n := len(candidates); n > 0 && !slices.ContainsFunc(candidates, func(stamp text.Stamp) bool { return stamp.Time.Sub(candidates[n-1].Time).Abs() >= 2*day }) {
			return candidates[n-1].Time, nil
		}
	}
	return time.Time{}, fmt.Errorf("its path has several dates, such as %s and %s: say which is the measurement's with {time} in --path", dates[0].Text, dates[len(dates)-1].Text)
}

// commitIn returns the commit in a path, or "".
func (c *pathLabels) commitIn(path string) (commit string, _ error) {
	for _, stamp := range c.stamps[path] {
		if !stamp.Time.IsZero() || !c.commits[stamp.Slot] {
			continue
		}
		found := cmp.Or(c.known[stamp.Text].ID, stamp.Text)
		if commit != "" && found != commit {
			return "", fmt.Errorf("both %s and %s in its path could be its commit: say which with {commit} in --path", result.ShortCommit(commit), result.ShortCommit(found))
		}
		commit = found
	}
	return commit, nil
}
