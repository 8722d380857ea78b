package verdicts

import (
	"context"
	"slices"
	"strings"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/git"
	"gatehouse/gate"
	"gatehouse/gate/render"
)

// mostSources is as many as GitHub annotates in one request.
const mostSources = 50

// AddSources gives each pressing finding its benchmark's line: the one that
// gatehouse.yaml names, or else the only line of code that spells out the name.
func AddSources(ctx context.Context, file config.File, repo *git.Repo, v *gate.Verdict) {
	unknown := map[string][]*gate.Finding{}
	var texts []string
	for i := range v.Series {
		f := &v.Series[i]
		if !render.Pressing(f) {
			continue
		}
		f.Source = file.SourceOf(f.Testbed, f.Series)
		first := unknown[f.Benchmark] == nil
		if f.Source.Path != "" || first && len(unknown) == mostSources || strings.ContainsAny(f.Benchmark, "\n\x00") {
			continue
		}
		unknown[f.Benchmark] = append(unknown[f.Benchmark], f)
		if first {
			texts = append(texts, spellings(f.Benchmark)...)
		}
	}
	lines := repo.Grep(ctx, texts, ":!*.md", ":!*.rst", ":!*.txt", ":!*.json", ":!*.csv", ":!*.yaml", ":!*.yml")
	for name, findings := range unknown {
		var found []gate.Source
		for _, line := range lines {
			if slices.ContainsFunc(spellings(name), func(text string) bool { return strings.Contains(line.Text, text) }) {
				found = append(found, gate.Source{Path: line.Path, Line: line.Number})
			}
		}
		if len(found) != 1 {
			continue
		}
		for _, f := range findings {
			f.Source = found[0]
		}
	}
}

func spellings(name string) []string {
	return []string{`"` + name + `"`, "'" + name + "'", "def " + name + "(", "func " + name + "(", "void " + name + "(", "fn " + name + "("}
}
