// Charts of cases.
import { bars, chart, type Line, type Point } from "../kit/chart";
import type { Child } from "../kit/dom";
import { count } from "../kit/units";
import { betterNote, capital, type Case, failureOf, labelOf, type Picker, withinRuns } from "./cases";
import type { Curve, Result, Run, Signal } from "./data";
import { at, axisOf, byDimensions, describe, groupBy, isOrdered, keyOf, splitting, spoken, telling, unique, varying } from "./dimensions";
import { namer } from "./names";

export const mostLines = 16;
const mostBars = 60;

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

  draw(items: Found[], points: (item: Found) => Point[], style: Line["style"] = "line"): Line[] {
    return this.group(items).map(({ name, look, items }) => ({ name, look, style, points: items.flatMap(points).sort((a, b) => a.x - b.x) }));
  }
}

function noteOn(result: Result, lines: number, most: number): string {
  return [lines > most && `the first ${most} of ${count(lines, "series", "series")}`, betterNote(result)].filter(Boolean).join(" · ");
}

/** There is room for a line of each chosen run, however many they are. */
const roomFor = (cases: Case[], most: number) => (cases[0]?.chosen ? Math.max(most, 4 * unique(cases.map(({ run }) => run)).length) : most);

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
  const [lines, most] = [new Lines(cases, x), roomFor(cases, mostLines)];
  return found(cases, pick).map((all) => {
    const items = all.filter(({ one }) => at(one, x));
    const [first] = items;
    const { axis, place } = axisOf(cases, x, xLabel);
    const illegible = !isOrdered(cases, x) && (axis.categories?.join("  ").length ?? 0) > mostLetters && all.length <= mostBars;
    if (!first || items.length === 1 || illegible) {
      return asBars(cases, all);
    }
    const point = ({ one, result }: Found) => [{ x: place(one), y: result.value, failure: failureOf(result), note: remarkOn(result) }];
    const drawn = lines.draw(items, point, isOrdered(cases, x) ? "line" : "big");
    const { unit } = first.result;
    return chart({
      title: `${capital(labelOf(first.result))} against ${xLabel}`, note: noteOn(first.result, drawn.length, most), lines: drawn.slice(0, most),
      missing: missingFrom(cases, items, first.result, () => `no ${xLabel}`),
      x: axis, y: { label: labelOf(first.result), unit, zero: true, scale: unit.startsWith("s") ? "auto" : "linear" },
    });
  });
}

function asBars(cases: Case[], items: Found[]): Child {
  const [lines, most] = [new Lines(items.map(({ one }) => one)), roomFor(cases, mostBars)];
  // A case that was skipped has not failed, and the table has it.
  const tried = items.filter(({ result }) => result.outcome !== "skipped");
  const list = lines.group(tried).flatMap(({ name, items }) => items.map(({ one, result }) => ({ one, name, value: result.value, failure: failureOf(result) })));
  // The bars of one case in several runs stand together.
  if (cases[0]?.chosen && list.length <= most) {
    const inOrder = byDimensions(withinRuns(tried.map(({ one }) => one)));
    list.sort((a, b) => inOrder(a.one, b.one));
  }
  const result = tried[0]?.result;
  return result && list.length > 1
    && bars(capital(labelOf(result)), result.unit, list.slice(0, most), noteOn(result, list.length, most), missingFrom(cases, tried, result, () => "in another chart"));
}

export const pointsOf = (curve: Curve | undefined): Point[] => curve?.x.map((x, i) => ({ x, y: curve.y[i] ?? null })) ?? [];

/** A metric over each case’s steps or time. */
export function curves(cases: Case[], pick: Picker): Child[] {
  const [lines, most] = [new Lines(cases), roomFor(cases, mostLines)];
  const withCurve: Picker = (one) => (pick(one)?.curve ? pick(one) : pick({ ...one, results: one.results.filter(({ curve }) => curve) }));
  const stepsOf = ({ curve }: Result) => curve?.axis ?? "step";
  const byAxis = (all: Found[]) => [...groupBy(all.filter(({ result }) => result.curve), ({ result }) => stepsOf(result))];
  return found(cases, withCurve).flatMap(byAxis).map(([axis, items]) => {
    const drawn = lines.draw(items, ({ result }) => pointsOf(result.curve));
    const result = items[0]?.result;
    // A short run would be a sliver beside a long one.
    const ends = drawn.map(({ points }) => points.at(-1)?.x ?? 0);
    const uneven = Math.max(...ends) > 50 * Math.min(...ends);
    return result && drawn.flatMap(({ points }) => points).length > 1 && chart({
      title: `${capital(labelOf(result)).replace(/ by size$/, "")} by ${axis}`, lines: drawn.slice(0, most),
      note: noteOn(result, drawn.length, most),
      missing: missingFrom(cases, items, result, (other) => (other.curve ? `by ${stepsOf(other)}` : "one figure, and no curve")),
      x: axis === "size" ? { label: axis, unit: "B", scale: "log" } : { label: axis, scale: uneven ? "log" : "linear" },
      y: { label: labelOf(result), unit: result.unit, scale: result.metric.endsWith("loss") ? "linear" : "auto", zero: result.unit.includes("/") },
    });
  });
}

/** A chart for each family of percentiles, such as ttft_p50, ttft_p95 and ttft_p99. */
export function percentiles(cases: Case[]): Child[] {
  const [lines, most] = [new Lines(cases), roomFor(cases, mostLines)];
  const all = cases.flatMap((one) => one.results.flatMap((result) => {
    const [, family, level] = /^(.+)_p([\d.]+)$/.exec(result.metric) ?? [];
    return family && result.value !== null ? { one, result, family, level: Number(level) } : [];
  }));
  return [...groupBy(all, ({ family }) => family)].map(([family, items]) => {
    const levels = unique(items.map(({ level }) => level)).sort((a, b) => a - b);
    const places = new Map(items.map(({ result, level }) => [result, levels.indexOf(level)]));
    const drawn = lines.draw(items, ({ result }) => [{ x: places.get(result) ?? 0, y: result.value }]);
    const [label, result] = [labelOf({ metric: family }), items[0]?.result];
    return result && levels.length > 1 && chart({
      title: `${capital(label)} percentiles`, note: noteOn(result, drawn.length, most), lines: drawn.slice(0, most),
      missing: missingFrom(cases, items, { ...result, metric: family }, () => "no percentiles"),
      x: { label: "percentile", categories: levels.map((level) => `p${level}`) }, y: { label, unit: result.unit, scale: "auto", zero: true },
    });
  });
}

/** One metric against another, joined in the order of a dimension. */
export function oneAgainstOther(cases: Case[], pickY: Picker, pickX: Picker, along: string): Child[] {
  const [lines, most] = [new Lines(cases, along), roomFor(cases, mostLines)];
  return found(cases.filter((one) => at(one, along)), pickX).map((items) => {
    const [x, y] = [items[0]?.result, items.flatMap(({ one }) => pickY(one) ?? [])[0]];
    const drawn = lines.group(items).map(({ name, look, items }) => ({
      name, look,
      points: items.sort((a, b) => byDimensions([along])(a.one, b.one)).flatMap(({ one, result }) => {
        const other = pickY(one);
        return result.value !== null && other && other.metric === y?.metric ? { x: result.value, y: other.value, label: describe(one, [along]) } : [];
      }),
    }));
    // A line that doubles back cannot be drawn as one.
    const rising = ({ points }: Line) => points.every((point, i) => point.x >= (points[i - 1]?.x ?? point.x));
    return x && y && varying(items.map(({ one }) => one)).includes(along) && chart({
      title: `${capital(labelOf(y))} against ${labelOf(x)}`, note: noteOn(y, drawn.length, most),
      missing: missingFrom(cases, items.filter(({ one }) => pickY(one)?.metric === y.metric), y, () => `no ${labelOf(x)} or no ${spoken(along)}`),
      lines: drawn.slice(0, most).map((line) => ({ ...line, style: rising(line) ? "line" : "dots" })),
      x: { label: labelOf(x), unit: x.unit, zero: true }, y: { label: labelOf(y), unit: y.unit, scale: "auto", zero: true },
    });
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
