import { chart, type Point } from "../../kit/chart";
import { type Child, collator, el, fill } from "../../kit/dom";
import { type Column, table } from "../../kit/table";
import { change, format } from "../../kit/units";
import { betterNote, labelOf, metricOptions } from "../cases";
import { mostLines } from "../charts";
import { controls, empty, grid, heading, period, section, select } from "../controls";
import type { Listed, Track } from "../data";
import { asDimension, at, byDimensions, describe, groupBy, telling, unique, varying } from "../dimensions";
import { narrow } from "../facets";
import { loadTrend } from "../load";
import { shortCommit } from "../repository";
import { latestStep, type Move, stepsOf, stepTable } from "../steps";
import { address, none, type Page } from "../view";

interface History {
  name: string;
  track: Track;
  points: Point[];
}

/** No branch can have these names. */
const [mainline, everything] = ["*mainline", "*"];

export const trendsPage: Page = async (view, index) => {
  const benchmarks = unique(index.trends.map(({ benchmark }) => benchmark));
  const benchmark = view.among("benchmark", benchmarks);
  const places = index.trends.filter((trend) => trend.benchmark === benchmark);
  const place = places.find(({ testbed }) => testbed === view.get("testbed")) ?? places[0];
  if (!place) {
    return [heading("Trends"), empty("Nothing has been stored yet", "Each benchmark’s results appear here over time, once its runs are stored.", "gatehouse ci")];
  }
  const trend = await loadTrend(place.key);
  const known = new Map(index.runs.map((run) => [run.key, run]));
  const runs = trend.runs.map((key) => known.get(key));
  const excluded = new Set(trend.excluded);

  // A series that never worked, such as that of a log that was cut off, has no trend.
  const valued = trend.tracks.filter(({ values }) => values.some((value) => value !== null));
  const all = valued.length > 0 ? valued : trend.tracks;
  const judged = all.filter(({ restates, better }) => better && !restates);
  const metrics = unique([...judged, ...all].map(({ metric }) => metric));
  const metric = view.among("metric", metrics, judged.find(({ steps }) => steps)?.metric);
  const tracks = all.filter((track) => track.metric === metric).map((track) => ({
    track, dimensions: new Map(track.params.map(([name, value]) => [asDimension(name), value])),
  }));
  const { items, lists } = narrow(view, tracks, { free: () => [], crowded: (some) => some.length > 8, worked: ({ track }) => Boolean(track.steps) });
  const names = telling(items, varying(items));

  const branches = unique(runs.flatMap((run) => run?.branch ?? [])).sort(collator.compare);
  const branch = view.among("branch", [mainline, everything, ...branches], runs.some((run) => run?.role === "mainline") ? mainline : everything);
  const counts = (run: Listed) => days.holds(run.time) && (branch === mainline ? run.role === "mainline" : branch === everything || run.branch === branch);

  // Steps are listed for every series, so that none hides behind a list.
  const apart = varying(tracks);
  const moves = tracks.flatMap((item) => (item.track.steps ?? []).flatMap((step): Move[] => {
    const [last, first] = [runs[step.last], runs[step.first]];
    const href = view.with(Object.fromEntries(apart.map((name) => [`in.${name}`, at(item, name) || none])));
    return last && first ? [{ ...item, benchmark, name: describe(item, apart) || benchmark, step, last, first, href }] : [];
  }));

  const body = el("div", { className: "stack" });
  const draw = () => {
    const histories = items.sort(byDimensions(names)).map((item) => ({
      name: describe(item, names) || benchmark, track: item.track, points: pointsOf(item.track, runs, excluded, counts),
    })).filter(({ points }) => points.length > 0);
    const inPeriod = moves.filter(({ first }) => counts(first));
    const steps = stepsOf(inPeriod, tracks);
    const parts = histories.length > 0
      ? [latestStep(steps), grid([...groupBy(histories, ({ track }) => track.unit).values()].map((some) => historyChart(some, inPeriod))),
          ...section("Steps", stepTable(steps)), ...section("Series", table("Series", columns, histories, view.sorting()))]
      : [empty("No run is in this selection", "Choose another branch, or a longer period.")];
    fill(body, ...parts);
  };
  const days = period(view, draw);
  draw();
  return [
    heading("Trends"),
    controls(select(view, "benchmark", "benchmark", benchmarks.sort(collator.compare), benchmark),
      select(view, "testbed", "testbed", places.map(({ testbed }) => testbed).sort(collator.compare), place.testbed),
      select(view, "metric", "metric", metricOptions(metrics), metric), ...lists,
      select(view, "branch", "branch", [[mainline, "the mainline"], [everything, "all"], ...branches], branch), ...days.fields),
    body,
  ];
};

function pointsOf(track: Track, runs: (Listed | undefined)[], excluded: Set<number>, counts: (run: Listed) => boolean): Point[] {
  const disturbed = new Set(track.disturbed);
  return track.runs.flatMap((position, i) => {
    const [run, y = null] = [runs[position], track.values[i]];
    return run && counts(run) ? {
      x: run.time, y, failure: y === null ? "no value" : undefined, href: address("run", { run: run.id }),
      note: [run.branch, run.commit && shortCommit(run.commit), disturbed.has(position) && "disturbed", excluded.has(position) && "excluded"].filter(Boolean).join(" · "),
    } : [];
  }).sort((a, b) => a.x - b.x);
}

function historyChart(histories: History[], moves: Move[]): Child {
  const [first] = histories;
  const stepped = unique(moves.filter(({ track }) => histories.some((history) => history.track === track)).map((move) => move.first.time));
  return first && chart({
    title: `Trend of ${labelOf(first.track)}`, note: [betterNote(first.track), "a point leads to its run"].filter(Boolean).join(" · "),
    lines: histories.slice(0, mostLines), rules: stepped.map((x) => ({ name: "step", x })), x: { label: "time of the run", scale: "time" },
    y: { label: labelOf(first.track), unit: first.track.unit, scale: "auto", leastSpan: Math.abs(latest(first) ?? 0) / 10 },
  });
}

const valuesIn = ({ points }: History) => points.flatMap(({ y }) => y ?? []);
const latest = ({ points }: History) => points.at(-1)?.y ?? null;

function median(history: History): number | null {
  const values = valuesIn(history).sort((a, b) => a - b);
  const [below, above] = [values[(values.length - 1) >> 1], values[values.length >> 1]];
  return below === undefined || above === undefined ? null : (below + above) / 2;
}

function shift(history: History): number | null {
  const [now, usual] = [latest(history), median(history)];
  return now === null || !usual ? null : (now - usual) / Math.abs(usual);
}

function figure(name: string, key: (history: History) => number | null, show = (value: number, unit: string) => format(value, unit)): Column<History> {
  return { name, className: "number", key, cell: (history) => [key(history) ?? []].flat().map((value) => show(value, history.track.unit))[0] ?? "–" };
}

const bound = (pick: (a: number, b: number) => number) => (history: History) =>
  valuesIn(history).reduce<number | null>((best, value) => (best === null ? value : pick(best, value)), null);

const columns: Column<History>[] = [
  { name: "Series", className: "word", cell: ({ name }) => name, key: ({ name }) => name },
  figure("Latest", latest), figure("Median", median), figure("Latest against median", shift, change),
  figure("Least", bound(Math.min)), figure("Most", bound(Math.max)), figure("Runs", ({ points }) => points.length, (runs) => format(runs)),
];
