package formats

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gatehouse/warehouse/result"
)

// failureWords are what people write in place of a value.
var failureWords = map[string]result.Outcome{
	"failed": result.Failed, "fail": result.Failed, "failure": result.Failed, "error": result.Failed, "err": result.Failed,
	"crashed": result.Failed, "crash": result.Failed, "killed": result.Failed, "dnf": result.Failed,
	"#div/0!": result.Failed, "#value!": result.Failed, "#ref!": result.Failed, "#num!": result.Failed,
	"oom": result.OutOfMemory, "wrong": result.Wrong, "timeout": result.TimedOut, "timed out": result.TimedOut,
	"skipped": result.Skipped, "skip": result.Skipped, "n/a": result.Skipped, "na": result.Skipped, "#n/a": result.Skipped,
	"unsupported": result.Skipped, "not supported": result.Skipped,
}

var (
	outOfMemory = regexp.MustCompile(`\boom\b|out ?of ?memory`)
	// As in "NaN", "-inf", "nan%" and "nan ± nan ms".
	notFinite = regexp.MustCompile(`^[-+]?(nan|inf|infinity|∞)(%|x|[mnuµ]?s| .*±.*| ±.*| [^ ]*[s%])?$`)
	// As in "Benchmark failed" and "RuntimeError".
	saysFailed = regexp.MustCompile(`(^|[^a-z])(failed|crashed)($|[^a-z])|[a-z]error$|^error_|❌`)
	// A failure with its reason, as in "failed: no device" or "Timeout (600 s)".
	withReason = regexp.MustCompile(`^([a-z ]+?) ?[:(]`)
)

func failureIn(cell string) (result.Outcome, bool) {
	cell = strings.ToLower(cell)
	outcome, ok := failureWords[cell]
	if ok {
		return outcome, true
	}
	if (strings.Contains(cell, "nan") || strings.Contains(cell, "inf") || strings.Contains(cell, "∞")) && notFinite.MatchString(cell) {
		return result.Failed, true
	}
	if (strings.Contains(cell, "oom") || strings.Contains(cell, "memory")) && outOfMemory.MatchString(cell) {
		return result.OutOfMemory, true
	}
	if strings.ContainsAny(cell, ":(") {
		if match := withReason.FindStringSubmatch(cell); match != nil {
			outcome, ok = failureWords[match[1]]
		}
	}
	return outcome, ok
}

func isFailure(cell string) bool {
	_, is := failureIn(cell)
	return is
}

// outcomeIn reads a cell of the outcome column. Result.Check refuses a word that it does not know.
func outcomeIn(cell string) result.Outcome {
	if cell = strings.ToLower(cell); cell == "" || isSuccess(cell) {
		return result.OK
	}
	if outcome, ok := failureIn(cell); ok {
		return outcome
	}
	if saysFailed.MatchString(cell) {
		return result.Failed
	}
	return result.Outcome(cell)
}

func isSuccess(cell string) bool {
	return slices.Contains([]string{"ok", "pass", "passed", "success", "succeeded", "done", "completed", "✅", "✓"}, strings.ToLower(cell))
}

// isFailedCheck accepts the words that stand opposite "pass", but not "nan" or "error", which may be a setting's value.
func isFailedCheck(cell string) bool {
	return slices.Contains([]string{"fail", "failed", "❌", "✗"}, strings.ToLower(cell))
}

// failureFlags are the columns that tell of a failure in another way than by naming it.
// Each is set for those that say "no" or nothing when all is well.
var failureFlags = map[string]bool{"success": false, "succeeded": false, "ok": false, "passed": false,
	"error": true, "error_message": true, "error_messages": true, "error_msg": true, "err_msg": true, "error_type": true, "failure_reason": true,
	"fail_reason": true, "exception": true, "failed": true, "failure": true, "oom": true,
	"exit_code": true, "exit_status": true, "returncode": true, "return_code": true}

// flaggedFailure reads a cell in one of the failureFlags.
func flaggedFailure(column, cell string) (outcome result.Outcome, message string) {
	said := strings.TrimSuffix(strings.ToLower(cell), ".0")
	no := said == "false" || said == "no" || said == "0"
	switch {
	case isGap(cell), said == "n/a", said == "nan", no == failureFlags[column]:
		return result.OK, ""
	case outOfMemory.MatchString(column + " " + said):
		return result.OutOfMemory, column + ": " + cell
	}
	return result.Failed, column + ": " + cell
}

// isGap accepts what people and programs write for a figure that they do not have.
func isGap(cell string) bool {
	return strings.Trim(cell, "-–—") == "" || strings.EqualFold(cell, "none") || strings.EqualFold(cell, "null")
}

func notANumber(cell string) error {
	if cell == "" {
		return errors.New(`the value "" is not a number: write a number, or "failed", "oom" or "skipped"`)
	}
	return fmt.Errorf(`the value %.40q is not a number: write a number, or "failed", "oom" or "skipped"`, cell)
}
