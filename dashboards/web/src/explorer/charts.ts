// Charts of cases.
import { bars, type Chart, chart, type Line, type Point } from "../kit/chart";
import type { Child } from "../kit/dom";
import { toneOf } from "../kit/looks";
import { count } from "../kit/units";
import { betterNote, capital, type Case, failureOf, labelOf, type Picker, withinRuns } from "./cases";
import type { Curve, Result, Run, Signal } from "./data";
import { at, axisOf, byDimensions, describe, groupBy, isOrdered, keyOf, splitting, spoken, telling, unique, varying } from "./dimensions";
import { namer } from "./names";

export const mostLines = 16;
export const mostBars = 40;

export interface Found {
  one: Case;
  result: Result;
}

/** The picked results, in a group for each metric and unit, so that no axis mixes two. */
export function found(cases: Case[], pick: Picker): Found[][] {
  const all = cases.flatMap((one) => [pick(one) ?? []].flat().map((result) => ({ one, result })));
  return [...groupBy(all, ({ result }) => JSON.stringify([result.metric, result.unit])).values()];
}

/** Divides cases into named lines, which look the same in every chart that is made from them. */
export class Lines {
  private readonly dimensions: string[];
  private readonly apart: string[];
  private readonly keys: string[];

  constructor(cases: Case[], x = "") {
    const placed = cases.filter((one) => !x || at(one, x));
    const apart = (this.apart = splitting(placed, x));
    // Where a run stands in with another benchmark than the rest, its line must say so.
    const standsIn = placed.some(({ chosen, run, benchmark }) => chosen && run.cases.some((other) => other.benchmark !== benchmark));
    this.dimensions = unique([...telling(placed, apart), ...apart.filter((name) => name === "benchmark" && standsIn)]);
    // Runs keep the order in which they were chosen.
    const runs = unique(placed.map(({ run }) => run));
    const byRun = (a: Case, b: Case) => (this.dimensions.includes("run") ? runs.indexOf(a.run) - runs.indexOf(b.run) : 0);
    placed.sort((a, b) => byRun(a, b) || byDimensions(this.dimensions)(a, b));
    this.keys = unique(placed.map((one) => keyOf(one, this.dimensions)));
  }

  name(one: Case): string {
    const saidByRun = (name: string) => name === "benchmark" && at(one, "run").split(" · ").includes(one.benchmark);
    return describe(one, this.dimensions.filter((name) => !saidByRun(name))) || describe(one, this.apart) || one.benchmark;
  }

  group<Item extends { one: Case }>(items: Item[]): { name: string; look: number; items: Item[] }[] {
    const groups = groupBy(items, ({ one }) => keyOf(one, this.dimensions));
    return this.keys.flatMap((key, look) => {
      const [first] = groups.get(key) ?? [];
      return first ? { name: this.name(first.one), look, items: groups.get(key) ?? [] } : [];
    });
  }

  /** Draws the first lines. Chosen runs share the room, so that none of them is crowded out. */
  chart(items: Found[], lineOf: (own: Found[]) => Omit<Line, "name">, frame: Omit<Chart, "lines">, about = items[0]?.result): Child {
    const all = this.group(items);
    const byRun = [...groupBy(all, ({ items }) => items[0]?.one.chosen ?? "").values()];
    const kept = byRun.flatMap((own) => own.slice(0, Math.max(4, mostLines / byRun.length)));
    const lines = all.filter((line) => kept.includes(line)).map(({ name, look, items }) => ({ name, look, ...lineOf(items) }));
    const note = joined(all.length > kept.length && `the first ${kept.length} of ${count(all.length, "series", "series")}`, about && betterNote(about));
    const points = lines.flatMap((line) => line.points);
    return points.length > 1 && points.some(({ y }) => y !== null) && chart({ ...frame, lines, note });
  }
}

export const joined = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(" · ");

const inOrderOfX = (points: Point[]) => points.sort((a, b) => a.x - b.x);

/** Names the chosen runs that a chart lacks. `why` is asked about a run that has the chart's metric, in its unit. */
function missingFrom(cases: Case[], drawn: { one: Case }[], like: Result, why: (result: Result) => string): string {
  const there = new Set(drawn.map(({ one }) => one.run));
  const reasons = [...groupBy(cases.filter(({ chosen, run }) => chosen && !there.has(run)), ({ chosen = "" }) => chosen)].map(([name, own]) => {
    const result = own.flatMap(({ results }) => results).find(({ metric }) => metric === like.metric);
    const reason = !result ? `no ${labelOf(like)}` : result.unit === like.unit ? (failureOf(result) ?? why(result)) : `in ${result.unit || "no unit"}`;
    return `${name} (${reason})`;
  });
  return reasons.length > 0 ? `Not shown: ${reasons.join("; ")}.` : "";
}

export const remarkOn = ({ disturbed, message }: Result): string | undefined => (disturbed ? `disturbed: ${disturbed}` : message?.slice(0, 200));

/** An axis has room for so many letters in all. */
const mostLetters = 60;

/** A metric against a dimension, or as bars where there is none to go along. One figure alone makes no chart. */
export function against(cases: Case[], pick: Picker, x: string, xLabel = spoken(x)): Child[] {
  const lines = new Lines(cases, x);
  return found(cases, pick).map((all) => {
    const items = all.filter(({ one }) => at(one, x));
    const [first] = items;
    const { axis, place } = axisOf(cases, x, xLabel);
    const illegible = !isOrdered(cases, x) && (axis.categories?.join("  ").length ?? 0) > mostLetters;
    if (!first || items.length === 1 || illegible) {
      return asBars(cases, all);
    }
    const point = ({ one, result }: Found) => ({ x: place(one), y: result.value, failure: failureOf(result), note: remarkOn(result) });
    const { unit } = first.result;
    return lines.chart(items, (own) => ({ points: inOrderOfX(own.map(point)), style: isOrdered(cases, x) ? "line" : "big" }), {
      title: `${capital(labelOf(first.result))} against ${xLabel}`, missing: missingFrom(cases, items, first.result, () => `no ${xLabel}`),
      x: axis, y: { label: labelOf(first.result), unit, zero: true, scale: unit.startsWith("s") ? "auto" : "linear" },
    });
  });
}

/** The bars of one case in several runs stand together. Of more cases than can be read through, the largest come first. */
function asBars(cases: Case[], items: Found[]): Child {
  // A case that was skipped has not failed, and the table has it.
  const tried = items.filter(({ result }) => result.outcome !== "skipped");
  const [own, runs] = [tried.map(({ one }) => one), unique(cases.flatMap(({ chosen }) => chosen ?? []))];
  const within = runs.length > 0 ? withinRuns(own) : varying(own);
  const caseFirst = (name: string, { chosen }: Case) => (chosen && name.startsWith(`${chosen} · `) ? joined(name.slice(`${chosen} · `.length), chosen) : name);
  const list = new Lines(items.map(({ one }) => one)).group(tried).flatMap(({ name, items }) => items.map(({ one, result }) =>
    ({ one, name: caseFirst(name, one), value: result.value, failure: failureOf(result), tone: one.chosen && toneOf(runs.indexOf(one.chosen)) })));
  const groups = [...groupBy(runs.length > 0 ? list.sort((a, b) => byDimensions(within)(a.one, b.one)) : list, ({ one }) => keyOf(one, within)).values()];
  const largest = (group: typeof list) => Math.max(...group.map(({ value }) => Math.abs(value ?? 0)));
  const ranked = (groups.length > 12 ? groups.sort((a, b) => b.length - a.length || largest(b) - largest(a)) : groups).flat();
  const [result, room] = [tried[0]?.result, Math.max(mostBars, runs.length)];
  return result && list.length > 1 && list.some(({ value }) => value !== null) && bars({
    title: capital(labelOf(result)), unit: result.unit, list: ranked, room,
    note: joined(list.length > room && `the largest ${room} of ${count(list.length, "case")}${runs.length > 0 ? ", shared ones first" : ""}`, betterNote(result)),
    missing: missingFrom(cases, ranked.slice(0, room), result, () => "not among the largest"),
  });
}

const pointsOf = (curve: Curve | undefined): Point[] => curve?.x.map((x, i) => ({ x, y: curve.y[i] ?? null })) ?? [];

/** A result may be the mean of its steps or their overall rate, which no one step is. */
export const stepLabel = ({ metric }: Result): string => labelOf({ metric: metric.replace(/^(overall|mean)_|_by_size$/, "") });

/** A metric over each case’s steps or time. */
export function curves(cases: Case[], pick: Picker): Child[] {
  const lines = new Lines(cases);
  const stepsOf = ({ curve }: Result) => curve?.axis ?? "step";
  const byAxis = (all: Found[]) => [...groupBy(all.filter(({ result }) => result.curve), ({ result }) => stepsOf(result))];
  return found(cases, withCurve(pick)).flatMap(byAxis).map(([axis, items]) => {
    const result = items[0]?.result;
    // A short run would be a sliver beside a long one.
    const ends = items.map((item) => item.result.curve?.x.at(-1) ?? 0);
    const uneven = Math.max(...ends) > 50 * Math.min(...ends);
    return result && lines.chart(items, (own) => ({ points: inOrderOfX(own.flatMap((item) => pointsOf(item.result.curve))) }), {
      title: `${capital(stepLabel(result))} by ${axis}`,
      missing: missingFrom(cases, items, result, (other) => (other.curve ? `by ${stepsOf(other)}` : "one figure, and no curve")),
      x: axis === "size" ? { label: axis, unit: "B", scale: "log" } : { label: axis, scale: uneven ? "log" : "linear" },
      y: { label: stepLabel(result), unit: result.unit, scale: /loss/i.test(result.metric) ? "linear" : "auto", zero: result.unit.includes("/") },
    });
  });
}

const withCurve = (pick: Picker): Picker => (one) => (pick(one)?.curve ? pick(one) : pick({ ...one, results: one.results.filter(({ curve }) => curve) }));

/** Leaves out each picker that would draw only what those before it do. Several metrics may sum up the same curve. */
export function withoutRepeats(cases: Case[], pickers: Picker[], what: "values" | "curves"): Picker[] {
  const seen = cases.map(() => new Set<string>());
  const mark = (pick: Picker, one: Case) => {
    if (what === "values") {
      return pick(one)?.metric;
    }
    const { curve, unit } = withCurve(pick)(one) ?? {};
    return curve && JSON.stringify([unit, curve.y.length, curve.y.slice(-20)]);
  };
  return pickers.filter((pick) => cases.filter((one, i) => {
    const own = mark(pick, one);
    return own !== undefined && !seen[i]?.has(own) && seen[i]?.add(own);
  }).length > 0);
}

/** A chart for each family of percentiles, such as ttft_p50, ttft_p95 and ttft_p99. */
export function percentiles(cases: Case[]): Child[] {
  const lines = new Lines(cases);
  const all = cases.flatMap((one) => one.results.flatMap((result) => {
    const [, family, level] = /^(.+)_p([\d.]+)$/.exec(result.metric) ?? [];
    return family && result.value !== null ? { one, result, family, level: Number(level) } : [];
  }));
  return [...groupBy(all, ({ family }) => family)].map(([family, items]) => {
    const levels = unique(items.map(({ level }) => level)).sort((a, b) => a - b);
    const places = new Map(items.map(({ result, level }) => [result, levels.indexOf(level)]));
    const [label, result] = [labelOf({ metric: family }), items[0]?.result];
    return result && levels.length > 1 && lines.chart(items, (own) => ({ points: inOrderOfX(own.map(({ result }) => ({ x: places.get(result) ?? 0, y: result.value }))) }), {
      title: `${capital(label)} percentiles`, missing: missingFrom(cases, items, { ...result, metric: family }, () => "no percentiles"),
      x: { label: "percentile", categories: levels.map((level) => `p${level}`) }, y: { label, unit: result.unit, scale: "auto", zero: true },
    });
  });
}

/** One metric against another, joined in the order of a dimension. */
export function oneAgainstOther(cases: Case[], pickY: Picker, pickX: Picker, along: string): Child[] {
  const lines = new Lines(cases, along);
  return found(cases.filter((one) => at(one, along)), pickX).map((all) => {
    const [x, y] = [all[0]?.result, all.flatMap(({ one }) => pickY(one) ?? [])[0]];
    const items = all.filter(({ one, result }) => result.value !== null && pickY(one)?.metric === y?.metric);
    const lineOf = (own: Found[]): Omit<Line, "name"> => {
      const points = own.sort((a, b) => byDimensions([along])(a.one, b.one)).map(({ one, result }) => ({ x: result.value ?? 0, y: pickY(one)?.value ?? null, label: describe(one, [along]) }));
      // A line that doubles back cannot be drawn as one.
      return { points, style: points.every((point, i) => point.x >= (points[i - 1]?.x ?? point.x)) ? "line" : "dots" };
    };
    return x && y && varying(items.map(({ one }) => one)).includes(along) && lines.chart(items, lineOf, {
      title: `${capital(labelOf(y))} against ${labelOf(x)}`, missing: missingFrom(cases, items, y, () => `no ${labelOf(x)} or no ${spoken(along)}`),
      x: { label: labelOf(x), unit: x.unit, zero: true }, y: { label: labelOf(y), unit: y.unit, scale: "auto", zero: true },
    }, y);
  });
}

/** One kind of telemetry over time, for every source of these runs. */
export function signalChart(runs: Run[], name: string): Child {
  const runName = namer(runs);
  const all = runs.flatMap((run) => run.signals.filter((signal) => signal.name === name && moves(signal)).map((signal) => ({ run, signal })));
  const lines = all.map(({ run, signal }) => ({ name: runs.length > 1 ? `${runName(run)} · ${signal.source}` : signal.source, points: pointsOf(signal.curve) }));
  const signal = all[0]?.signal;
  return signal && chart({
    title: `${capital(signal.label)} during the run`, note: lines.length > mostLines ? `the first ${mostLines} of ${lines.length} sources` : "",
    lines: lines.slice(0, mostLines), x: { label: "time since the start", unit: "s", zero: true }, y: { label: signal.label, unit: signal.unit, zero: true },
  });
}

const moves = ({ curve }: Signal) => (curve?.x.length ?? 0) > 1;
