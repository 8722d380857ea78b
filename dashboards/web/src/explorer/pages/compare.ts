import { type Child, el } from "../../kit/dom";
import { type Column, table } from "../../kit/table";
import { change } from "../../kit/units";
import { type Case, casesOf, exactly, labelOf, metricsOf, runName, withinRuns, worked } from "../cases";
import { controls, empty, grid, heading, link, runChip, section } from "../controls";
import type { Result, Run } from "../data";
import { at, axesOf, countOf, describe, groupBy, keyOf, splitting, telling, unique, varying } from "../dimensions";
import { narrow } from "../facets";
import { against, curves, signalChart } from "../charts";
import { pageButtons } from "../kinds";
import { loadRuns } from "../load";
import { gpuMemorySignal } from "../parts";
import { differences, valueCell } from "../tables";
import { address, type Page, type View } from "../view";

export const comparePage: Page = async (view, index) => {
  const runs = await loadRuns(index, view.all("run"));
  const ids = runs.map(({ id }) => id);
  if (runs.length < 2) {
    const advice = empty("Choose two runs or more", "Tick them in the list of runs, and press Compare.");
    advice.append(link(address("runs", { run: ids }), "Choose runs", "button"));
    return [heading("Compare"), advice];
  }
  const cases = casesOf(runs, true);
  // What is the same throughout each run is a setting of the run, and does not keep two cases from being compared.
  const within = withinRuns(cases);
  const xOf = (some: Case[]) => axesOf(some, ["size", "concurrency", "rate", "ranks", "batch"]).find((name) => within.includes(name)) ?? "";
  const { items, lists } = narrow(view, cases, {
    worked, first: ["benchmark"], free: (some) => [xOf(some), ...varying(cases).filter((name) => !within.includes(name))],
    crowded: (some) => countOf(some, splitting(some.filter((one) => !xOf(some) || at(one, xOf(some))), xOf(some)).filter((name) => within.includes(name))) > Math.max(1, 4 / runs.length),
  });
  const curved = unique(items.flatMap(({ results }) => results.filter(({ curve }) => curve && curve.axis !== "size").map(({ metric }) => metric)));
  const without = (run: Run) => el("a", { href: view.with({ run: ids.filter((id) => id !== run.id) }), ariaLabel: `Remove ${runName(run)}` }, "✕");
  return [
    heading("Compare", el("div", { className: "actions" }, ...pageButtons(cases.flatMap(({ pages }) => pages), ids))),
    el("ul", { className: "chips" }, ...runs.map((run) => runChip(run, false, without(run))), el("li", {}, link(address("runs", { run: ids }), "Choose runs"))),
    ...section("What differs", differences(runs, cases)),
    el("h2", {}, "Overlaid"), lists.length > 0 && controls(...lists),
    grid([
      ...curved.slice(0, 8).flatMap((metric) => curves(items, exactly(metric))),
      ...metricsOf(items).filter((metric) => !curved.includes(metric)).slice(0, 6).flatMap((metric) => against(items, exactly(metric), xOf(items))),
      signalChart(runs, gpuMemorySignal),
    ]),
    ...section("Every result", results(view, runs, cases, within)),
    el("footer", {}, "A change is against the first run, and between single runs it includes their noise. ", el("code", {}, "gatehouse compare"), " gives intervals."),
  ];
};

function results(view: View, runs: Run[], cases: Case[], within: string[]): Child {
  const names = unique([...within.filter((name) => name === "benchmark"), ...telling(cases, within)]);
  const all = cases.flatMap((one) => one.results.map((result) => ({ one, result })));
  const rows = [...groupBy(all, ({ one, result }) => keyOf(one, within) + JSON.stringify([result.metric, result.unit])).values()].flatMap((group) => {
    const [first] = group;
    const found = runs.map((run) => group.find(({ one }) => one.run === run)?.result);
    return first ? { name: describe(first.one, names) || first.one.benchmark, metric: labelOf(first.result), found } : [];
  });
  type Row = (typeof rows)[number];
  const columns = runs.flatMap((run, i): Column<Row>[] => [
    { name: runName(run), className: "number", cell: ({ found }) => valueCell(found[i]), key: ({ found }) => found[i]?.value ?? null },
    ...(i > 0 ? [{
      name: runs.length > 2 ? `Change ${i}` : "Change", className: "number",
      cell: ({ found }: Row) => changeCell(found[0], found[i]), key: ({ found }: Row) => ratio(found[0], found[i]),
    }] : []),
  ]);
  return table("Every result", [
    { name: "Case", cell: ({ name }) => name, key: ({ name }) => name }, { name: "Metric", cell: ({ metric }) => metric, key: ({ metric }) => metric }, ...columns,
  ], rows, view.sorting());
}

function ratio(from: Result | undefined, to: Result | undefined): number | null {
  return from?.value && typeof to?.value === "number" ? (to.value - from.value) / Math.abs(from.value) : null;
}

function changeCell(from: Result | undefined, to: Result | undefined): Child {
  const shift = ratio(from, to);
  if (shift === null) {
    return null;
  }
  const direction = to?.better && Math.abs(shift) >= 0.0005 && (shift > 0 === (to.better === "higher") ? " better" : " worse");
  return el("span", {}, change(shift), direction && el("span", { className: "muted" }, direction));
}
