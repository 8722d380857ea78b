package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"gatehouse/runners"
	"gatehouse/runners/host"
	"gatehouse/runners/suitefile"
)

// examineSuite agrees with `run`: no cell may have a wrong setting, and one has to fit this machine.
func examineSuite(ctx context.Context, suite suitefile.Suite, where runners.Options) (finding host.Finding) {
	cells, _ := suite.Cells() // reading the file has checked them
	for _, cell := range cells {
		if runners.Validate(cell.Runner, where) != nil {
			return examineCell(ctx, cell.Runner, where)
		}
	}
	for _, cell := range slices.Backward(cells) {
		if finding = examineCell(ctx, cell.Runner, where); finding.State == host.OK {
			break
		}
	}
	return finding
}

func examineCell(ctx context.Context, s runners.Suite, where runners.Options) host.Finding {
	finding := host.Finding{Topic: host.Suites, Subject: s.Name, State: host.OK, Detail: "can run"}
	switch err := runners.Check(ctx, s, where); {
	case err != nil:
		finding.State = host.Absent
		finding.Detail, finding.Fix = explain(errors.Unwrap(err))
	case s.Command != "":
		finding.Detail = "is a command, which was not tried"
	case s.Setup != "":
		finding.Detail = "can run if its setup leaves the engine in place"
	case s.Builtin == "":
		finding.Detail = "can run; its code was not imported"
	}
	return finding
}

// explain divides an error into what is wrong and what to do about it.
func explain(err error) (problem, fix string) {
	text := strings.TrimPrefix(err.Error(), runners.ErrNoEngine.Error()+": ")
	problem, fix, found := strings.Cut(text, "; ")
	if !found {
		problem, fix, _ = strings.Cut(text, ": ")
	}
	return problem, fix
}
