package profile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/runners/profile/analysis"
	"gatehouse/warehouse"
)

// MergeFiles makes one view of the nodes in some reports.
func MergeFiles(job string, paths []string, open func(string) (io.ReadCloser, error), warn func(error)) (analysis.JobProfile, error) {
	var nodes []analysis.Node
	for _, path := range paths {
		report, err := readProfile(open, path)
		if err != nil {
			return report, err
		}
		if job = cmp.Or(job, report.Job); report.Job != "" && report.Job != job {
			return report, fmt.Errorf("%s is of job %q, not %q: merge the profiles of one job", path, report.Job, job)
		}
		nodes = append(nodes, report.Nodes...)
	}
	merged := mergeNodes(job, nodes)
	if left := len(nodes) - len(merged.Nodes); left > 0 {
		warn(fmt.Errorf("left out %s of nodes that have another: if they are different machines, name each with --node", display.Count(left, "profile", "profiles")))
	}
	return merged, nil
}

func readProfile(open func(string) (io.ReadCloser, error), path string) (analysis.JobProfile, error) {
	source, err := open(path)
	if err != nil {
		return analysis.JobProfile{}, err
	}
	defer source.Close()
	report, err := readReport(source)
	if err != nil {
		return report, fmt.Errorf("%s: %w", path, err)
	}
	return report, nil
}

// MergeStored makes one view of a job's stored profiles. It has no nodes if there are none.
func MergeStored(ctx context.Context, w *warehouse.Warehouse, job string) (analysis.JobProfile, error) {
	catalog, err := w.Catalog(ctx)
	if err != nil {
		return analysis.JobProfile{}, err
	}
	var nodes []analysis.Node
	for _, entry := range catalog {
		if entry.Job != job || !strings.HasPrefix(entry.Suite, suitePrefix) {
			continue
		}
		runs, err := w.Runs(ctx, entry.ID) // one at a time, since a node is far smaller than its run
		if err != nil {
			return analysis.JobProfile{}, err
		}
		nodes = append(nodes, nodeOf(runs[0]))
	}
	return mergeNodes(job, nodes), nil
}

// mergeNodes keeps one profile of each node: the latest, unless one made at the same time, of another rank, has the steps.
func mergeNodes(job string, nodes []analysis.Node) analysis.JobProfile {
	slices.SortStableFunc(nodes, func(a, b analysis.Node) int { return cmp.Or(cmp.Compare(a.Name, b.Name), b.Time.Compare(a.Time)) })
	var kept []analysis.Node
	for _, node := range nodes {
		switch last := len(kept) - 1; {
		case last < 0 || kept[last].Name != node.Name:
			kept = append(kept, node)
		case kept[last].Time.Sub(node.Time).Seconds() < node.Seconds && hasSteps(node) && !hasSteps(kept[last]):
			kept[last] = node
		}
	}
	return analysis.Analyse(job, kept)
}

func hasSteps(node analysis.Node) bool {
	return slices.ContainsFunc(node.Signals, func(s analysis.Signal) bool { return s.Source == analysis.StepSource })
}
