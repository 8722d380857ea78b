package gate

import (
	"slices"

	"gatehouse/gate/attribution"
	"gatehouse/gate/cause"
)

// Explain adds accounts of where the time went. For their benchmarks, they take the place of the advice to profile.
func (v *Verdict) Explain(accounts ...attribution.Account) {
	v.Profiles = append(v.Profiles, accounts...)
	var causes []cause.Cause
	for _, c := range v.Causes {
		about := func(a attribution.Account) bool {
			return c.Code == cause.NoneFound && a.Series.Benchmark == c.Series.Benchmark
		}
		if slices.ContainsFunc(accounts, func(a attribution.Account) bool { return about(a) && a.Missing == "" }) {
			continue
		}
		if slices.ContainsFunc(accounts, about) {
			c.Next = "" // it was tried, and the account says what stood in the way
		}
		causes = append(causes, c)
	}
	if len(causes) < len(v.Causes) {
		v.Notes = append(v.Notes, Note{"nothing_else_differs", cause.NothingDiffers})
	}
	v.Causes = causes
}
