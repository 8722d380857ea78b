// Charts of cases.
import { bars, chart, type Line, type Point } from "../kit/chart";
import type { Child } from "../kit/dom";
import { count } from "../kit/units";
import { betterNote, capital, type Case, failureOf, labelOf, type Picker, runName } from "./cases";
import type { Curve, Result, Run, Signal } from "./data";
import { at, axisOf, byDimensions, describe, groupBy, isOrdered, keyOf, splitting, spoken, telling, unique, varying } from "./dimensions";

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
  private readonly keys: string[];

  constructor(cases: Case[], x = "") {
    const placed = cases.filter((one) => !x || at(one, x));
    this.dimensions = telling(placed, splitting(placed, x));
    // Runs keep the order in which they were chosen.
    const runs = unique(placed.map(({ run }) => run));
    const byRun = (a: Case, b: Case) => (this.dimensions.includes("run") ? runs.indexOf(a.run) - runs.indexOf(b.run) : 0);
    placed.sort((a, b) => byRun(a, b) || byDimensions(this.dimensions)(a, b));
    this.keys = unique(placed.map((one) => keyOf(one, this.dimensions)));
  }

  name(one: Case): string {
    return describe(one, this.dimensions) || one.benchmark;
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

function noteOn(result: Result, lines: number, most = mostLines): string {
  return [lines > most && `the first ${most} of ${count(lines, "series", "series")}`, betterNote(result)].filter(Boolean).join(" · ");
}

export const remarkOn = ({ disturbed, message }: Result): string | undefined => (disturbed ? `disturbed: ${disturbed}` : message?.slice(0, 200));

/** A metric against a dimension, or as bars where there is none to go along. */
export function against(cases: Case[], pick: Picker, x: string, xLabel = spoken(x)): Child[] {
  const lines = new Lines(cases, x);
  return found(cases, pick).map((all) => {
    const items = all.filter(({ one }) => at(one, x));
    const [first] = items;
    if (!first) {
      return asBars(all);
    }
    const { axis, place } = axisOf(cases, x, xLabel);
    const point = ({ one, result }: Found) => [{ x: place(one), y: result.value, failure: failureOf(result), note: remarkOn(result) }];
    const drawn = lines.draw(items, point, isOrdered(cases, x) ? "line" : "big");
    const { unit } = first.result;
    return chart({
      title: `${capital(labelOf(first.result))} against ${xLabel}`, note: noteOn(first.result, drawn.length), lines: drawn.slice(0, mostLines),
      x: axis, y: { label: labelOf(first.result), unit, zero: true, scale: unit.startsWith("s") ? "auto" : "linear" },
    });
  });
}

function asBars(items: Found[]): Child {
  const lines = new Lines(items.map(({ one }) => one));
  // A case that was skipped has not failed, and the table has it.
  const tried = items.filter(({ result }) => result.outcome !== "skipped");
  const list = lines.group(tried.length > 0 ? tried : items).flatMap(({ name, items }) => items.map(({ result }) => ({ name, value: result.value, failure: failureOf(result) })));
  const result = items[0]?.result;
  return result && bars(capital(labelOf(result)), result.unit, list.slice(0, mostBars), noteOn(result, list.length, mostBars));
}

export const pointsOf = (curve: Curve | undefined): Point[] => curve?.x.map((x, i) => ({ x, y: curve.y[i] ?? null })) ?? [];

/** A metric over each case’s steps or time. */
export function curves(cases: Case[], pick: Picker): Child[] {
  const lines = new Lines(cases);
  const byAxis = (all: Found[]) => [...groupBy(all.filter(({ result }) => result.curve), ({ result }) => result.curve?.axis ?? "")];
  return found(cases, pick).flatMap(byAxis).map(([axis, items]) => {
    const drawn = lines.draw(items, ({ result }) => pointsOf(result.curve));
    const result = items[0]?.result;
    return result && chart({
      title: `${capital(labelOf(result))} by ${axis || "step"}`, note: noteOn(result, drawn.length), lines: drawn.slice(0, mostLines),
      x: axis === "size" ? { label: axis, unit: "B", scale: "log" } : { label: axis || "step" },
      y: { label: labelOf(result), unit: result.unit, scale: "auto", zero: result.unit.includes("/") },
    });
  });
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
    const drawn = lines.draw(items, ({ result }) => [{ x: places.get(result) ?? 0, y: result.value }]);
    const [label, result] = [labelOf({ metric: family }), items[0]?.result];
    return result && levels.length > 1 && chart({
      title: `${capital(label)} percentiles`, note: noteOn(result, drawn.length), lines: drawn.slice(0, mostLines),
      x: { label: "percentile", categories: levels.map((level) => `p${level}`) }, y: { label, unit: result.unit, scale: "auto", zero: true },
    });
  });
}

/** One metric against another, joined in the order of a dimension. */
export function oneAgainstOther(cases: Case[], pickY: Picker, pickX: Picker, along: string): Child[] {
  const lines = new Lines(cases, along);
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
      title: `${capital(labelOf(y))} against ${labelOf(x)}`, note: noteOn(y, drawn.length),
      lines: drawn.slice(0, mostLines).map((line) => ({ ...line, style: rising(line) ? "line" : "dots" })),
      x: { label: labelOf(x), unit: x.unit, zero: true }, y: { label: labelOf(y), unit: y.unit, scale: "auto", zero: true },
    });
  });
}

/** One kind of telemetry over time, for every source of these runs. */
export function signalChart(runs: Run[], name: string): Child {
  const all = runs.flatMap((run) => run.signals.filter((signal) => signal.name === name && moves(signal)).map((signal) => ({ run, signal })));
  const lines = all.map(({ run, signal }) => ({ name: runs.length > 1 ? `${runName(run)} · ${signal.source}` : signal.source, points: pointsOf(signal.curve) }));
  const signal = all[0]?.signal;
  return signal && chart({
    title: `${capital(signal.label)} during the run`, note: lines.length > mostLines ? `the first ${mostLines} of ${lines.length} sources` : "",
    lines: lines.slice(0, mostLines), x: { label: "time since the start", unit: "s", zero: true }, y: { label: signal.label, unit: signal.unit, zero: true },
  });
}

const moves = ({ curve }: Signal) => (curve?.x.length ?? 0) > 1;
