package ingest

import (
	"context"
	"fmt"
	"time"

	"gatehouse/warehouse/result"
)

const archiveAdvice = "for old results use `gatehouse ingest --archive`, or else confirm their commit with --commit"

// ageCheck is what --archive would find out about runs that are to take the present's time, commit or machine.
type ageCheck struct {
	*Reader
	pathLabels *pathLabels

	named    period // the dates in paths
	stated   period // the times of the runs that take the present commit
	unplaced period // the times of the runs that take this machine
	// stale is a file that is named after a day long past or after another commit, or whose path is unclear.
	stale string
	// commit is the first in a path, that of commitPath. otherPath has another.
	commit, commitPath, otherPath string
	lacksCommit                   bool
}

// refuseOldResults keeps the results of several nights or commits from being filed under the present.
// It only doubts what one job could have left: names that cross midnight or have random ids, one date, or one file.
func (rd *Reader) refuseOldResults(ctx context.Context, sources []source) (doubts []error, err error) {
	if rd.place.Given.Commit != "" || !rd.place.Given.Time.IsZero() {
		return nil, nil
	}
	a := ageCheck{Reader: rd}
	if a.pathLabels, err = rd.labelsIn(ctx, sources); err != nil {
		return nil, err
	}
	for _, s := range sources {
		for _, run := range s.runs {
			a.add(s.path, run)
		}
	}
	differ := func(first, second string) error {
		return fmt.Errorf("%s and %s are named after different days or commits, yet would count as today's results: %s", first, second, archiveAdvice)
	}
	for _, sign := range []struct {
		seen, certain bool
		error
	}{
		{a.named.length() >= day, a.named.length() > day, differ(a.named.firstPath, a.named.lastPath)},
		{a.otherPath != "", a.pathLabels.inGit || rd.place.Repo == nil, differ(a.commitPath, a.otherPath)},
		{a.stated.length() > week, len(sources) > 1, fmt.Errorf("the results date %s, yet would all count as the present commit's: %s", a.stated, archiveAdvice)},
		{a.unplaced.length() > week, len(sources) > 1 && a.lacksCommit,
			fmt.Errorf("the results date %s and name no hardware, so they would count as this machine's: for old results use `gatehouse ingest --archive --testbed NAME`", a.unplaced)},
		{a.stale != "" && a.named.length() < day && a.otherPath == "", false,
			fmt.Errorf("%s is named after an earlier day or commit, yet would count as today's result: %s", a.stale, archiveAdvice)},
	} {
		if sign.seen && sign.certain {
			return nil, sign.error
		} else if sign.seen {
			doubts = append(doubts, sign.error)
		}
	}
	return doubts, nil
}

func (a *ageCheck) add(path string, run result.Run) {
	if a.lacksHardware(run) {
		a.unplaced.add(path, run.Time)
		a.lacksCommit = a.lacksCommit || run.Commit == ""
	}
	takesCommit := run.Commit == "" && a.place.Commit != ""
	if !takesCommit && !run.Time.IsZero() {
		return
	}
	if takesCommit {
		a.stated.add(path, run.Time)
	}
	// A date that the file itself contradicts is something else, such as a model's release.
	if date, unclear := a.pathLabels.timeIn(path); run.Time.IsZero() || run.Time.Sub(date).Abs() < 2*day {
		a.named.add(path, date)
		if unclear != nil || !date.IsZero() && time.Since(date) > week {
			a.stale = path
		}
	}
	commit, _ := a.pathLabels.commitIn(path) // --archive explains a path that has two
	if run.Commit != "" || commit == "" {
		return
	}
	if a.commit == "" {
		a.commit, a.commitPath = commit, path
	} else if !result.SameCommit(commit, a.commit) {
		a.otherPath = path
	}
	if _, known := a.pathLabels.known[commit]; known && !result.SameCommit(commit, a.place.Commit) {
		a.stale = path
	}
}
