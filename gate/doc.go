// Package gate judges runs against their baselines. It is pure arithmetic: no
// database, no clock, no output. [Judge] gives a [Verdict], which is plain data.
// [Compare] needs no history, and [Backtest] tries the gate on one.
//
// Runs are the replicates, not the samples within them: each run gives a series
// one value, and the noise is how those values vary along main. A verdict is
// reached in these steps, each in the file named:
//
//  1. Each series' attempts are gathered, and paired with the base commit's
//     where that was measured too (gather.go). One that came when a like one
//     went takes that one's place (replaced.go).
//  2. Series that failed, are missing or are new are settled (case.go, absent.go).
//  3. Attempts that look worse and were disturbed are set aside (disturbed.go).
//  4. The rest are weighed against a forecast of main's next run, by the model in
//     [gatehouse/baselines/forecast]. It also tries what is left after a series'
//     peers, and sets its bar by the false alarms in main's own past.
//  5. Each answer becomes a status, with an interval from the same forecast
//     (history.go, figures.go).
//  6. The base commit, measured on the same runner, has the last word (base.go,
//     pairs.go), unless both sides can only have run one build (onebuild.go).
//  7. A series that looks far worse and that nothing cleared is undecided
//     (undecided.go). Mutes and acceptances keep a series from blocking (blocking.go).
//  8. The findings are sorted and counted (assemble.go), with notes and likely causes.
//
// [InDoubt] says which series to measure beside the base commit.
// Where doubt remains and the [Policy] allows more measurements, the outcome is
// [Remeasure]: measure the series so marked, and judge all the runs again.
// docs/method.md has a worked example and the error rates.
package gate
