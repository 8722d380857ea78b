package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"gatehouse/runners/profile/analysis"
	"gatehouse/warehouse/text"
)

// WriteReport writes what readReport reads.
func WriteReport(w io.Writer, report analysis.JobProfile) error {
	return json.NewEncoder(w).Encode(report)
}

const mostReportBytes = 512 << 20

// readReport checks as much as the analysis relies on.
func readReport(r io.Reader) (report analysis.JobProfile, err error) {
	content, err := text.Read(r, mostReportBytes)
	if err != nil {
		return report, err
	}
	const advice = "give the files that `gatehouse profile --report-path` wrote"
	switch err := json.Unmarshal([]byte(content), &report); {
	case err != nil:
		return report, fmt.Errorf("it is not a whole profile (%w): %s", err, advice)
	case report.Version > analysis.Version:
		return report, errors.New("a newer gatehouse wrote it: upgrade this one")
	case report.Version < 1 || len(report.Nodes) == 0:
		return report, errors.New("it is not a profile: " + advice)
	}
	for _, node := range report.Nodes {
		if node.Name == "" || node.Time.IsZero() || node.Seconds <= 0 {
			return report, errors.New("a node lacks its name, time or seconds: " + advice)
		}
		for _, s := range node.Signals {
			if len(s.Seconds) != len(s.Values) || !slices.IsSorted(s.Seconds) {
				return report, fmt.Errorf("the times of %s on %s do not match its values: %s", s.Signal, node.Name, advice)
			}
		}
	}
	return report, nil
}
