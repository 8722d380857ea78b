package python

import (
	"testing"
)

func TestRecoveryCountsFromTheLastStepToTheStartOfTheNext(t *testing.T) {
	var p progress
	for number := 1; number <= 1000; number++ {
		p.noteStep(TrainingStep{Number: number, Seconds: 1, Timed: true}, float64(number))
	}
	p.restarts++
	p.noteStep(TrainingStep{Number: 991, Seconds: 2}, 1032)
	p.noteStep(TrainingStep{Number: 992, Seconds: 1}, 1033)
	if p.lostSteps != 10 || p.recoverySeconds != 30 || len(p.readings()) != mostStepReadings {
		t.Errorf("got %d lost steps, %g s and %d readings", p.lostSteps, p.recoverySeconds, len(p.readings()))
	}
}
