import { type Axis, chart, type Line } from "../kit/chart";
import { el } from "../kit/dom";
import { facts, table } from "../kit/table";
import { unpack } from "../kit/unpack";
import type { Details, Evidence, Series } from "./data";

/** What a series opens to: its history, its samples, its figures, and the evidence for the likely cause. */
export async function detailsOf(details: Details, rank: number): Promise<HTMLElement> {
  const pack = await unpack(details.series[Math.floor(rank / details.perPack)] ?? "") as Series[];
  const series = pack[rank % details.perPack];
  const evidence = (series?.evidence ?? []).flatMap((line) => details.evidence[line] ?? []);
  return el("div", { className: "details" },
    series?.curves && curves(series),
    series && !(series.curves && series.past.length === 0) && history(series, details),
    series?.samples && samples(series),
    series && facts(series.facts.map(([name, value, href]) => [name, href ? el("a", { href }, value) : value])),
    evidence.length > 0 && evidenceTable(evidence),
    series?.brief && el("p", { className: "muted" }, "To keep this page small, this series shows only its last runs, and no samples. The JSON beside the page has them all."));
}

const valueAxis = ({ metric, unit, span, scale }: Series): Axis => ({ label: metric, unit, leastSpan: span * scale });
const thisRun = ({ blocking }: Series) => ({ look: 1, tone: blocking ? "bad" : "text" });

function history(series: Series, { timeline, commit }: Details): HTMLElement {
  const { past, attempts, baseline, band, steps = [], scale } = series;
  const runs = series.runs.map((run) => timeline[run]);
  const lines: Line[] = [
    { name: "earlier runs", look: 0, points: past.map((value, x) => ({ x, y: value * scale, note: runs[x]?.time, href: runs[x]?.link })) },
    { name: "this run", style: "big", ...thisRun(series), points: attempts.map((value) => ({ x: past.length, y: value * scale, note: commit })) },
  ];
  return chart({
    title: "History",
    note: runs.some((run) => run?.link) ? "a point leads to its commit" : "",
    x: { label: runs.some((run) => run?.commit) ? "commit" : "run", categories: [...runs.map((run) => (run?.commit ? run.commit.slice(0, 12) : run?.time) ?? ""), "this run"] },
    y: valueAxis(series),
    lines: lines.filter(({ points }) => points.length > 0),
    // The band is that of main's present level.
    bands: band ? [{ name: "expected range", low: band[0] * scale, high: band[1] * scale, from: (steps.at(-1) ?? 0) - 0.5 }] : [],
    rules: [
      ...(baseline === undefined ? [] : [{ name: series.paired ? "base commit, same runner" : "baseline", y: baseline * scale }]),
      ...steps.map((step) => ({ name: "step", x: step - 0.5 })),
    ],
  });
}

function samples(series: Series): HTMLElement {
  const lines = (series.samples ?? []).map(({ name, quantiles }, side): Line => ({
    name,
    ...(side === 0 ? thisRun(series) : { look: 0 }),
    points: quantiles.map((value, i) => ({ x: (100 * i) / (quantiles.length - 1), y: value * series.scale })),
  }));
  const note = lines.length === 1 && series.baseline !== undefined ? "the baseline’s are not at hand" : "from least to greatest";
  return chart({ title: "Samples", note, x: { label: "percentile", unit: "%" }, y: { ...valueAxis(series), scale: "auto" }, lines: lines.reverse() });
}

function curves(series: Series): HTMLElement {
  const both = series.curves ?? [];
  const lines = both.map(({ name, points }, side): Line => ({ name, ...(side === 0 ? thisRun(series) : { look: 0 }), points: points.map(([x, y]) => ({ x, y })) }));
  const axis = both[0]?.axis ?? "";
  return chart({
    title: "Learning", note: "the loss that is passed to backward",
    x: { label: axis === "step" ? axis : `${axis} fed` }, y: { label: series.metric },
    lines: lines.filter(({ points }) => points.length > 0).reverse(),
  });
}

function evidenceTable(evidence: Evidence[]): HTMLElement {
  return table<Evidence>("Evidence for the likely cause", [
    { name: "Telemetry and environment", cell: ({ what }) => what },
    { name: "Baseline", cell: ({ baseline }) => baseline },
    { name: "This run", cell: ({ run }) => el("b", {}, run) },
    { name: "Points to", cell: ({ cause }) => cause, className: "wide" },
  ], evidence);
}
