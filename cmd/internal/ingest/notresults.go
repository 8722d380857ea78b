package ingest

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"gatehouse/warehouse/formats"
)

// The script that runs a benchmark, and the page that explains it, quote its output without being results.
var (
	projectFile = regexp.MustCompile(`(?i)^(?:readme|licen[cs]e|changelog|contributing|notice)(?:\.\w+)?$|^(?:makefile|dockerfile)$|` +
		`\.(?:py|ipynb|sh|bash|sbatch|slurm|go|rs|c|cc|cpp|cu|h|hpp|ts|css|html?|svg|ya?ml|toml|patch|diff)$`)
	// What AIPerf, genai-perf and SuperBench write beside their results.
	byProduct = regexp.MustCompile(`^(?:profile_export(?:_raw)?\.jsonl?|(?:server_metrics|gpu_telemetry)_export\.\w+|.*_aiperf_timeslices\.\w+|results-summary\.json)$`)
	document  = regexp.MustCompile(`(?i)\.(?:md|markdown|rst|adoc)$`)
)

func isProjectFile(path string) bool { return projectFile.MatchString(filepath.Base(path)) }

func isByProduct(path string) bool { return byProduct.MatchString(filepath.Base(path)) }

func isDocument(path string) bool { return document.MatchString(path) }

// notResults is the reason to pass over a file that lies among results.
type notResults struct{ error }

func (notResults) Is(target error) bool { return target == formats.ErrUnknownFormat }

// skipPlainDocument takes a page for results only if it reads well and has a measurement, as llama-bench's Markdown does.
func skipPlainDocument(s *source) {
	switch {
	case s.err != nil:
		s.err = notResults{s.err}
	case !slices.ContainsFunc(s.runs, hasValue):
		s.err = notResults{fmt.Errorf("%s: it is a page with no measurement: name it by itself if it shows a failed benchmark", s.path)}
	default:
		return
	}
	s.runs, s.warnings = nil, nil
}

// withResults drops the files that are a part of another's results, and those that
// merely lie in a folder. A file that the user named has to be one or the other.
func (rd *Reader) withResults(sources []source) (kept []source, err error) {
	isPart, seen := map[string]bool{}, map[string]bool{}
	for _, s := range sources {
		for _, path := range s.opened {
			isPart[path] = isPart[path] || s.err == nil
		}
	}
	var passedOver []fileWarning
	for _, s := range sources {
		switch {
		case s.err != nil && isPart[rd.folder.Abs(s.path)]:
		case s.err != nil && s.named:
			return nil, s.err
		case s.err != nil:
			passedOver = append(passedOver, fileWarning{s.path, s.err})
		case len(s.opened) == 0:
			kept = append(kept, s)
		default:
			// Each of the files that hold one run between them gives that run.
			if _, digest := s.runs[0].Identity(); !seen[digest] {
				kept, seen[digest] = append(kept, s), true
			}
		}
	}
	rd.logOnce("warning: passed over ", passedOver)
	if len(kept) == 0 && len(sources) > 0 {
		return nil, errors.New("none of the files holds results: check the path")
	}
	return kept, nil
}
