package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestASpeedUpDoesNotHideTheNextSlowdown(t *testing.T) {
	s := newSiteWithHistory(t)
	fast, undo := &pull{Number: 7}, &pull{Number: 8}
	s.Push(fast, "step.cost=50")
	undo.Head = fast.Head
	s.Push(undo, "step.cost=100")
	s.Enqueue(fast)
	entry, _ := s.Enqueue(undo)
	s.statusIs(entry, "failure", "critical")

	s.Merge(fast)
	later := &pull{Number: 9}
	s.Push(later, "step.cost=90")
	s.statusIs(later.Head, "failure", "critical")
}

func TestMainHasItsOwnStatusAndACrashThereIsAnError(t *testing.T) {
	s := newSiteWithHistory(t)
	s.exited(s.PushMain(`gatehouse.yaml=suites: {own: {command: 'sh "$BENCH"'}, other: {command: exit 1}}`), 2, 0)
	statuses := s.Statuses(s.Git("rev-parse", "main"))
	if len(statuses) != 1 || statuses[0].Context != "gatehouse history" || statuses[0].State != "error" {
		t.Errorf("got %+v", statuses)
	}
}

func TestALabelRemovedDuringAJobIsHonoured(t *testing.T) {
	s := newSiteWithHistory(t)
	s.Commit(`gatehouse.yaml=suites: {own: {command: 'while [ -e "$WORK/hold" ]; do touch "$WORK/held"; sleep 0.1; done; sh "$BENCH"'}}`)
	p, hold := &pull{Number: 7}, filepath.Join(s.work, "hold")
	s.Push(p, "step.cost=130")
	s.AddLabel(p, label, writer)
	if err := os.WriteFile(hold, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.Push(p, "notes=text")
	}()
	for range 1200 {
		if _, err := os.Stat(filepath.Join(s.work, "held")); err == nil {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	s.RemoveLabel(p, label, writer)
	os.Remove(hold)
	<-done
	s.statusIs(p.Head, "failure")
}

func TestSecretsInASuitesOutputAreMasked(t *testing.T) {
	const secret = "not-a-real-secret"
	s := newSiteWithHistory(t)
	s.Env = append(s.Env, "HUB_TOKEN="+secret)
	for i, keys := range []string{`command: 'echo "refused $HUB_TOKEN" >&2; exit 1'`, `setup: 'echo "refused $HUB_TOKEN"; exit 1', command: x`} {
		p := &pull{Number: 7 + i}
		job := s.Push(p, "gatehouse.yaml=suites: {own: {"+keys+"}}")[0]
		kept := fmt.Sprint(s.Comments(p.Number), s.CheckRuns(p.Head), job.Summary, s.sql("SELECT message FROM results"))
		if strings.Contains(kept, secret) || !strings.Contains(job.Summary, "***") {
			t.Errorf("got %s", kept)
		}
	}
}

func TestTheChangeThatMendsMainCanMerge(t *testing.T) {
	s := newSite(t, "")
	s.Commit("load.cost=crash")
	p := &pull{Number: 7}
	s.Push(p, "load.cost=100")
	s.statusIs(p.Head, "success")
	s.commentsAre(p, "this change mends that")
}

func TestAForkThatMendsTheSettingsGetsAStatus(t *testing.T) {
	s := newSite(t, "")
	s.Commit("gatehouse.yaml=suits: {}")
	p := &pull{Number: 7, Fork: "visitor/project"}
	jobs := s.Push(p, `gatehouse.yaml=suites: {own: {command: 'sh "$BENCH"'}}`)
	s.exited(jobs, 0, 0)
	s.has(jobs[1].Log, "going by the default settings")
	s.statusIs(p.Head, "success", "No regressions")
}

func TestAcceptingFromTheCommandLineClosesTheIssue(t *testing.T) {
	s := newSiteWithHistory(t)
	s.exited(s.PushMain("step.cost=130"), 0)
	for range 2 {
		s.exited(s.Schedule("gatehouse nightly"), 0)
	}
	s.issuesAre(false)
	s.gatehouse("baseline", "accept", "step", "--up-to", "30%", "--reason", "intended", "--db", s.warehouse())
	s.exited(s.Schedule("gatehouse nightly"), 0)
	s.issuesAre(true)
}
