import { bars } from "../../kit/chart";
import { type Child, el } from "../../kit/dom";
import { type Column, table } from "../../kit/table";
import { change, count } from "../../kit/units";
import { type Case, casesOf, labelOf, withinRuns } from "../cases";
import { controls, empty, grid, heading, link, runChip, section } from "../controls";
import type { Result, Run } from "../data";
import { describe, groupBy, isList, keyOf, telling, unique } from "../dimensions";
import { joined, signalChart } from "../charts";
import { pageButtons } from "../kinds";
import { loadRuns } from "../load";
import { namer } from "../names";
import { overlay } from "../overlay";
import { gpuMemorySignal } from "../parts";
import { differences, valueCell } from "../tables";
import { address, type Page, type View } from "../view";

export const comparePage: Page = async (view, index) => {
  const [chosen, [base]] = await Promise.all([loadRuns(index, view.all("run")), loadRuns(index, view.all("base").slice(0, 1))]);
  // The baseline comes first, and is the oldest unless the address names another.
  const age = (run: Run) => (run.key === base?.key ? index.runs.length : index.runs.findIndex(({ key }) => key === run.key));
  const runs = [...chosen].sort((a, b) => age(b) - age(a));
  const ids = runs.map(({ id }) => id);
  if (runs.length < 2) {
    const advice = empty("Choose two runs or more", "Tick them in the list of runs, and press Compare.");
    advice.append(link(address("runs", { run: ids }), "Choose runs", "button"));
    return [heading("Compare"), advice];
  }
  const [cases, runName] = [casesOf(runs, "compared"), namer(runs)];
  const { lists, figures } = overlay(view, cases);
  const rows = rowsOf(runs, cases);
  const changes = grid(runs.slice(1).map((run, i) => largestChanges(rows, i + 1, runName(run))));
  const charts = [controls(...lists), ...figures, grid([signalChart(runs, gpuMemorySignal)])];
  const chip = (run: Run, i: number) => runChip(run, false,
    i === 0 ? el("b", {}, "baseline") : link(view.with({ base: run.id }), runs.length > 2 ? "Make it the baseline" : "Swap"),
    el("a", { href: view.with({ run: ids.filter((id) => id !== run.id) }), ariaLabel: `Remove ${runName(run)}` }, "✕"));
  return [
    heading("Compare", el("div", { className: "actions" }, ...pageButtons(cases.flatMap(({ pages }) => pages), ids))),
    el("ul", { className: "chips" }, ...runs.map(chip), el("li", {}, link(address("runs", { run: ids }), "Choose runs"))),
    // Among many benchmarks of one figure each, what moved is the news.
    ...(isList(cases) ? [changes, ...charts] : [...charts, ...section("What moved most", changes)]),
    ...section("What differs", differences(runs, cases)),
    ...section("Every result", results(view, runs, rows)),
    el("footer", {}, "A change is against the baseline, and between single runs it includes their noise. ", el("code", {}, "gatehouse compare"), " gives intervals."),
  ];
};

/** One metric of one case, as each run has it. */
interface Row {
  name: string;
  metric: string;
  found: (Result | undefined)[];
}

function rowsOf(runs: Run[], cases: Case[]): Row[] {
  const within = withinRuns(cases);
  const names = unique([...within.filter((name) => name === "benchmark"), ...telling(cases, within)]);
  const all = cases.flatMap((one) => one.results.map((result) => ({ one, result })));
  return [...groupBy(all, ({ one, result }) => keyOf(one, within) + JSON.stringify([result.metric, result.unit])).values()].flatMap((group) => {
    const [first] = group;
    const found = runs.map((run) => group.find(({ one }) => one.run === run)?.result);
    return first ? { name: describe(first.one, names) || first.one.benchmark, metric: labelOf(first.result), found } : [];
  });
}

const mostChanges = 12;

/** A run's largest changes against the baseline, in all its cases, which the charts above may have no room for. */
function largestChanges(rows: Row[], run: number, runName: string): Child {
  const list = rows.flatMap(({ name, metric, found: { 0: from, [run]: to } }) => {
    const shift = ratio(from, to);
    const direction = shift !== null && !to?.restates && directionOf(shift, to);
    return direction ? { name: joined(name, metric), value: 100 * shift, text: `${change(shift)} ${direction}`, tone: direction === "better" ? "good" : "bad" } : [];
  }).sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
  return list.length > 1 && bars({
    title: `${runName} against the baseline`, unit: "%", list, room: mostChanges,
    note: joined(list.length > mostChanges && `the largest ${mostChanges} of ${count(list.length, "change")}`, "noise included"),
  });
}

function results(view: View, runs: Run[], rows: Row[]): Child {
  const runName = namer(runs);
  const shared = ({ found }: Row) => Number(found.filter(Boolean).length > 1);
  const columns = runs.flatMap((run, i): Column<Row>[] => [
    { name: runName(run), className: "number", cell: ({ found }) => valueCell(found[i]), key: ({ found }) => found[i]?.value ?? null },
    ...(i > 0 ? [{
      name: runs.length > 2 ? `Change ${i}` : "Change", className: "number",
      cell: ({ found }: Row) => changeCell(found[0], found[i]), key: ({ found }: Row) => ratio(found[0], found[i]),
    }] : []),
  ]);
  return table("Every result", [
    { name: "Case", cell: ({ name }) => name, key: ({ name }) => name }, { name: "Metric", cell: ({ metric }) => metric, key: ({ metric }) => metric }, ...columns,
  ], rows.sort((a, b) => shared(b) - shared(a)), view.sorting());
}

function ratio(from: Result | undefined, to: Result | undefined): number | null {
  return from?.value && typeof to?.value === "number" ? (to.value - from.value) / Math.abs(from.value) : null;
}

const directionOf = (shift: number, to: Result | undefined) => to?.better && Math.abs(shift) >= 0.0005 && (shift > 0 === (to.better === "higher") ? "better" : "worse");

function changeCell(from: Result | undefined, to: Result | undefined): Child {
  const shift = ratio(from, to);
  if (shift === null) {
    return null;
  }
  const direction = directionOf(shift, to);
  return el("span", {}, change(shift), direction && el("span", { className: "muted" }, ` ${direction}`));
}
