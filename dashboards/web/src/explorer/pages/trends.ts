import { chart, type Line, type Point, type Rule } from "../../kit/chart";
import { type Child, collator, el, fill } from "../../kit/dom";
import { type Column, table } from "../../kit/table";
import { format } from "../../kit/units";
import { betterNote, labelOf, metricOptions } from "../cases";
import { mostLines } from "../charts";
import { controls, empty, grid, heading, period, section, select } from "../controls";
import type { Listed, Step, Track } from "../data";
import { asDimension, at, byDimensions, describe, groupBy, telling, unique, varying } from "../dimensions";
import { narrow } from "../facets";
import { loadTrend } from "../load";
import { answer, rowsOf, type SeriesStep, stepTable } from "../moves";
import { shortCommit } from "../repository";
import { decisionTable, morePressing, tones, whoAndWhy } from "../steps";
import { address, none, type Page } from "../view";

interface History {
  name: string;
  track: Track;
  points: Point[];
  excluded: Point[];
}

/** A run, at the time at which it is drawn. An old commit that was measured late stands at its place on main. */
type Drawn = (Listed & { x: number }) | undefined;

/** No branch can have these names. */
const [mainline, everything] = ["*mainline", "*"];

export const trendsPage: Page = async (view, index) => {
  const benchmarks = unique(index.trends.map(({ benchmark }) => benchmark));
  const asked = view.get("benchmark");
  const renamed = benchmarks.includes(asked) ? undefined : index.trends.find(({ formerly }) => formerly?.includes(asked));
  // The newest may be a file that was ingested once.
  const withHistory = index.trends.find(({ length }) => length >= 6);
  const benchmark = renamed?.benchmark ?? view.named("benchmark", benchmarks, withHistory?.benchmark);
  const places = index.trends.filter((trend) => trend.benchmark === benchmark);
  const testbed = view.named("testbed", places.map((place) => place.testbed));
  const place = places.find((one) => one.testbed === testbed);
  if (!place) {
    return [heading("Trends"), empty("Nothing has been stored yet", "Each benchmark’s results appear here over time, once its runs are stored.", "gatehouse ci")];
  }
  const trend = await loadTrend(place.key);
  const known = new Map(index.runs.map((run) => [run.key, run]));
  const runs = trend.runs.map((key, i): Drawn => {
    const run = known.get(key);
    return run && { ...run, x: trend.times[i] ?? run.time };
  });

  // A series that never worked, such as that of a log that was cut off, has no trend.
  const valued = trend.tracks.filter(({ values }) => values.some((value) => value !== null));
  const all = (valued.length > 0 ? valued : trend.tracks).map((track) => ({
    track, dimensions: new Map(track.params.map(([name, value]) => [asDimension(name), value])),
  }));
  const stepped = all.flatMap((item) => (item.track.steps ?? []).map((step) => ({ ...item, step }))).sort((a, b) => morePressing(a.step, b.step));
  const judged = all.filter(({ track }) => track.better && !track.restates).map(({ track }) => track.metric);
  const metrics = unique([...judged, ...all.map(({ track }) => track.metric)]);
  const metric = view.named("metric", metrics, stepped[0]?.track.metric ?? metrics.find((name) => /throughput|time|latency/.test(name) && judged.includes(name)));
  const tracks = all.filter(({ track }) => track.metric === metric);
  const worst = stepped.find(({ track }) => track.metric === metric)?.track;
  const { items, lists } = narrow(view, tracks, { free: () => [], crowded: (some) => some.length > 8, worked: ({ track }) => track === worst });
  const names = telling(items, varying(items));

  const branches = unique(runs.flatMap((run) => run?.branch ?? [])).sort(collator.compare);
  const branch = view.named("branch", [mainline, everything, ...branches], tracks.some(({ track }) => track.onMain > 0) ? mainline : everything);
  const counts = (run: Drawn & object, onMain: boolean) => days.holds(run.x) && (branch === mainline ? onMain : branch === everything || run.branch === branch);

  // Steps are listed for every series, so that none hides behind a list.
  const apart = varying(all);
  const steps = stepped.map((item): SeriesStep => ({
    ...item, charted: items.some(({ track }) => track === item.track),
    name: [describe(item, apart) || benchmark, item.track.metric !== metric && labelOf(item.track)].filter(Boolean).join(" · "),
    href: view.with({ metric: item.track.metric, ...Object.fromEntries(apart.map((name) => [`in.${name}`, at(item, name) || none])) }),
  }));

  const body = el("div", { className: "stack" });
  const draw = () => {
    const histories = items.sort(byDimensions(names)).map((item) => ({ name: describe(item, names) || benchmark, track: item.track, ...pointsOf(item.track, runs, counts) }))
      .filter(({ points, excluded }) => points.length + excluded.length > 0);
    const inPeriod = steps.filter(({ step }) => days.holds(step.at.time));
    const parts = histories.length > 0
      ? [grid([...groupBy(histories, ({ track }) => track.unit).values()].map((some) => historyChart(some, inPeriod))),
          ...section("Steps", stepTable(rowsOf(inPeriod, all), place.formerly ? {} : { "in.benchmark": benchmark })),
          ...section("Series", table("Series", columns, histories, view.sorting()))]
      : [empty("No run is in this selection", "Choose another branch, or a longer period.")];
    fill(body, answer(rowsOf(steps, all), tracks.map(({ track }) => track)), ...parts, ...section("Decisions", decisionTable(trend.decisions)));
  };
  const days = period(view, draw);
  draw();
  return [
    heading(benchmark, place.formerly && el("small", {}, `formerly ${place.formerly.join(", ")}`)),
    controls(select(view, "benchmark", "benchmark", benchmarks.sort(collator.compare), benchmark),
      select(view, "testbed", "testbed", places.map((one) => one.testbed).sort(collator.compare), testbed),
      select(view, "metric", "metric", metricOptions(metrics), metric), ...lists,
      select(view, "branch", "branch", [[mainline, "the mainline"], [everything, "all"], ...branches], branch), ...days.fields),
    body,
  ];
};

function pointsOf(track: Track, runs: Drawn[], counts: (run: Drawn & object, onMain: boolean) => boolean): Pick<History, "points" | "excluded"> {
  const [disturbed, points, excluded] = [new Set(track.disturbed), [] as Point[], [] as Point[]];
  track.runs.forEach((position, i) => {
    const [run, y = null] = [runs[position], track.values[i]];
    if (run && counts(run, i < track.onMain)) {
      const notes = [run.branch, run.commit && shortCommit(run.commit), disturbed.has(position) && "disturbed", run.excluded && whoAndWhy(run.excluded)];
      (run.excluded ? excluded : points).push({ x: run.x, y, failure: y === null ? "no value" : undefined, href: address("run", { run: run.id }), note: notes.filter(Boolean).join(" · ") });
    }
  });
  return { points: points.sort((a, b) => a.x - b.x), excluded: excluded.sort((a, b) => a.x - b.x) };
}

function ruleAt({ state, size, at: { time } }: Step): Rule {
  return { name: state === "improvement" ? state : `${state} step`, x: time, tone: tones.get(state), label: state === "improvement" ? size : `${size} ${state}` };
}

function historyChart(histories: History[], steps: SeriesStep[]): Child {
  const [first] = histories;
  const drawn = histories.slice(0, mostLines);
  const own = steps.filter(({ track }) => drawn.some((history) => history.track === track)).map(({ step }) => step);
  const rules = [...groupBy(own, (step) => String(step.at.time)).values()].flatMap(([worst]) => (worst ? ruleAt(worst) : []));
  if (drawn.length === 1 && own[0]?.state === "open") {
    rules.push({ name: "level before the regression", y: own[0].before });
  }
  const excluded: Line = { name: "excluded", style: "dots", tone: "muted", points: drawn.flatMap((history) => history.excluded) };
  return first && chart({
    title: `Trend of ${labelOf(first.track)}`, note: [betterNote(first.track), "a point leads to its run"].filter(Boolean).join(" · "),
    lines: [...drawn, ...(excluded.points.length > 0 ? [excluded] : [])], rules, x: { label: "time of the run", scale: "time" },
    y: { label: labelOf(first.track), unit: first.track.unit, scale: "auto", leastSpan: Math.abs(latest(first) ?? 0) / 10 },
  });
}

const latest = ({ points }: History) => points.at(-1)?.y ?? null;

function figure(name: string, of: (history: History) => number | null | undefined, unit?: string): Column<History> {
  const key = (history: History) => of(history) ?? null;
  return { name, className: "number", key, cell: (history) => [key(history) ?? []].flat().map((value) => format(value, unit ?? history.track.unit))[0] ?? "–" };
}

const tenths = (percent: number | undefined) => percent && Math.round(10 * percent) / 10;

const columns: Column<History>[] = [
  { name: "Series", className: "word", cell: ({ name }) => name, key: ({ name }) => name },
  figure("Latest", latest), figure("Level on main", ({ track }) => track.standing?.level), figure("Noise", ({ track }) => tenths(track.standing?.noise), "%"),
  figure("Threshold", ({ track }) => track.standing?.threshold, "%"), figure("Smallest change it can show", ({ track }) => tenths(track.standing?.smallest), "%"),
  figure("Slow drift", ({ track }) => tenths(track.standing?.drift), "%"), figure("Runs", ({ points }) => points.length, ""),
];
