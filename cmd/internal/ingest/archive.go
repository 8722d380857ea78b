package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// archive gives old results their own times and commits.
type archive struct {
	*Reader
	pathLabels *pathLabels
	mtime      bool

	datedBy map[string]int // files, by where their time came from
	period  period
	commits map[string]bool // whether git knows each
}

// placeArchive returns the sources whose time can be told.
func (rd *Reader) placeArchive(ctx context.Context, sources []source, mtime bool) (a *archive, kept []source, err error) {
	if rd.place.Given.Commit != "" || !rd.place.Given.Time.IsZero() {
		return nil, nil, errors.New("--archive gives each file its own commit and time: leave out --commit and --time, and unset GATEHOUSE_COMMIT and GATEHOUSE_TIME")
	}
	a = &archive{Reader: rd, mtime: mtime, datedBy: map[string]int{}, commits: map[string]bool{}}
	if a.pathLabels, err = rd.labelsIn(ctx, sources); err != nil {
		return nil, nil, err
	}
	var undated []fileWarning
	for _, s := range sources {
		switch err := a.label(s); {
		case err == nil:
			kept = append(kept, s)
		case errors.Is(err, errUndated) && !s.named:
			undated = append(undated, fileWarning{s.path, fmt.Errorf("%s: %w", s.path, err)})
		default:
			return nil, nil, fmt.Errorf("%s: %w", s.path, err)
		}
	}
	if len(kept) == 0 {
		return nil, nil, undated[0].error
	}
	rd.logOnce("warning: passed over ", undated)
	if err := rd.checkHardware(kept); err != nil {
		return nil, nil, err
	}
	rd.place.LeaveCheckout()
	return a, kept, nil
}

var errUndated = errors.New("nothing says when it was measured: describe its path with --path, go by when files were last changed with --mtime, " +
	"or ingest it alone with --time and --commit")

func (a *archive) label(s source) error {
	origin := "their content"
	if a.pathLabels.described[s.path] {
		origin = "their content or a template"
	}
	for i := range s.runs {
		run := &s.runs[i]
		if run.Commit == "" {
			var err error
			if run.Commit, err = a.pathLabels.commitIn(s.path); err != nil {
				return err
			}
		}
		if run.Time.IsZero() {
			var err error
			if run.Time, origin, err = a.date(s.path, run.Commit); err != nil {
				return err
			}
		}
	}
	a.datedBy[origin]++
	for _, run := range s.runs {
		a.period.add(s.path, run.Time)
		if run.Commit != "" {
			_, a.commits[run.Commit] = a.pathLabels.known[run.Commit]
		}
	}
	return nil
}

func (a *archive) date(path, commit string) (_ time.Time, origin string, _ error) {
	if moment, err := a.pathLabels.timeIn(path); err != nil || !moment.IsZero() {
		return moment, "their paths", err
	}
	if known, ok := a.pathLabels.known[commit]; ok {
		return known.Time, "their commits", nil
	}
	if info, err := os.Stat(a.folder.Abs(path)); a.mtime && err == nil {
		return info.ModTime().UTC().Truncate(time.Second), "when they were last changed", nil
	}
	return time.Time{}, "", errUndated
}

func (a *archive) report(files int) {
	var origins []string
	for _, origin := range slices.Sorted(maps.Keys(a.datedBy)) {
		origins = append(origins, fmt.Sprintf("%d by %s", a.datedBy[origin], origin))
	}
	a.log.Printf("Dated %s %s: %s.", display.Count(files, "file", "files"), a.period, strings.Join(origins, ", "))
	if len(a.commits) == 0 {
		a.log.Printf("They name no commit, so their order is that of time.")
		return
	}
	known := 0
	for _, isKnown := range a.commits {
		if isKnown {
			known++
		}
	}
	a.log.Printf("They name %s, such as %s, of which git knows %d.", display.Count(len(a.commits), "commit", "commits"), result.ShortCommit(slices.Min(slices.Collect(maps.Keys(a.commits)))), known)
}

// checkHardware keeps old results from being filed under this machine, and two kinds of hardware under one name.
func (rd *Reader) checkHardware(sources []source) error {
	var lacking, firstNamed, firstKind, example string
	for _, s := range sources {
		for _, run := range s.runs {
			given, kind := rd.place.Given.Testbed, cmp.Or(run.Testbed, modelsOf(run.Devices))
			if run.Testbed == "" {
				given = cmp.Or(given, rd.place.FileTestbed)
			}
			switch {
			case rd.lacksHardware(run):
				lacking = cmp.Or(lacking, s.path)
			case kind == "":
			case given == "":
				example = cmp.Or(example, run.Testbed, result.Testbed{Devices: run.Devices}.Name())
			case firstKind == "":
				firstNamed, firstKind = s.path, kind
			case kind != firstKind:
				return fmt.Errorf("%s (%s) and %s (%s) would both be on the testbed %q: ingest each kind of hardware by itself, or name it with {testbed} in --path and leave out --testbed",
					firstNamed, firstKind, s.path, kind, given)
			}
		}
	}
	if lacking != "" {
		return fmt.Errorf("%s does not say what hardware it was measured on: name it, as in --testbed '%s', or with {testbed} in --path", lacking, cmp.Or(example, "dgx-h100"))
	}
	return nil
}

// lacksHardware reports whether a run's measurements would be filed under this machine.
func (rd *Reader) lacksHardware(run result.Run) bool {
	return cmp.Or(rd.place.Given.Testbed, run.Testbed, rd.place.FileTestbed, modelsOf(run.Devices)) == "" && hasValue(run)
}

func modelsOf(devices []result.Device) string {
	var models []string
	for _, device := range devices {
		models = append(models, strings.TrimPrefix(device.Model, "NVIDIA "))
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(models))), " + ")
}

func hasValue(run result.Run) bool {
	return slices.ContainsFunc(run.Results, func(res result.Result) bool { return res.Value != nil })
}
