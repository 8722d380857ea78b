package project

import (
	"cmp"

	"gatehouse/cmd/internal/config"
	"gatehouse/gate"
)

// Policy is how strict the gate is about one measurement.
func (p *Project) Policy() gate.Policy { return p.policy(1) }

// policy applies the flags after the file's general settings, and before its
// settings for particular benchmarks.
func (p *Project) policy(defaultAttempts config.Count) gate.Policy {
	rules := p.File.Rules()
	rules = append([]gate.Rule{rules[0], p.Strictness.Rule()}, rules[1:]...)
	return gate.Policy{Rules: rules, MaxAttempts: int(cmp.Or(p.MaxAttempts, defaultAttempts)),
		ReportOnly: *cmp.Or(p.ReportOnly, &p.File.ReportOnly)}
}

// ciAttempts is how often ci measures a doubtful series, unless it is told.
const ciAttempts = 3

// CIPolicy is Policy with as many attempts as ci has.
func (p *Project) CIPolicy() gate.Policy { return p.policy(cmp.Or(p.File.MaxAttempts, ciAttempts)) }
