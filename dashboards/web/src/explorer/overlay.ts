// The charts of whole runs, whatever they measured. Every run is in each chart, or the chart says why it is not.
import { type Child, el } from "../kit/dom";
import { count } from "../kit/units";
import { type Case, exactly, metricsOf } from "./cases";
import { against, curves, withoutRepeats } from "./charts";
import { grid } from "./controls";
import type { Result } from "./data";
import { groupBy, unique } from "./dimensions";
import { sliceOf } from "./slice";
import type { View } from "./view";

const mostMetrics = 12;
const hasCurve = ({ curve }: Result) => curve !== undefined && curve.axis !== "size";
const byRun = (cases: Case[]) => [...groupBy(cases, ({ run }) => run.key).values()];

export function overlay(view: View, cases: Case[]): { lists: Child[]; figures: Child[] } {
  const runs = byRun(cases).length;
  const curved = (one: Case) => Number(one.results.some(hasCurve));
  const curvesFirst = byRun(cases).flatMap((own) => own.sort((a, b) => curved(b) - curved(a)));
  const { cases: items, x, lists, notice, leftOut } = sliceOf(view, curvesFirst, ["size", "concurrency", "rate", "ranks", "batch"], [], runs > 1);
  const having = (metric: string) => byRun(items.filter(exactly(metric))).length;
  const resultsOf = (metric: string) => items.flatMap((one) => exactly(metric)(one) ?? []);
  const metrics = metricsOf(items).sort((a, b) => having(b) - having(a) || Number(b === "loss") - Number(a === "loss"));
  // What only one of several runs has is no comparison, and is charted only where that run has nothing else.
  const shared = metrics.filter((metric) => having(metric) >= Math.min(runs, 2));
  const strangers = byRun(items).filter((own) => !metricsOf(own).some((metric) => shared.includes(metric)));
  const charted = unique([...shared.slice(0, mostMetrics), ...strangers.flatMap((own) => metricsOf(own).slice(0, 2))]);
  return {
    lists,
    figures: [
      notice,
      ...strangers.map(([one]) => one?.chosen && el("p", { className: "caution" }, `“${one.chosen}” shares no metric with the other runs. The table below has its results.`)),
      grid([
        ...withoutRepeats(items, charted.filter((metric) => resultsOf(metric).some(hasCurve)).map(exactly), "curves").flatMap((pick) => curves(items, pick)),
        ...charted.filter((metric) => !resultsOf(metric).every(hasCurve)).flatMap((metric) => against(items, exactly(metric), x)),
      ]),
      leftOut,
      metrics.length > charted.length && el("p", { className: "muted" }, `The table below has ${count(metrics.length - charted.length, "more metric")}.`),
    ],
  };
}
