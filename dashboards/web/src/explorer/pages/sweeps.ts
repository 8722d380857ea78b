import type { Child } from "../../kit/dom";
import { type Column, table } from "../../kit/table";
import { capital, type Case, exactly, labelOf, metricOptions, metricsOf, worked } from "../cases";
import { controls, empty, grid, heading, section, select, tabs } from "../controls";
import { at, axesOf, countOf, isList, isOrdered, shown, splitting, spoken, sweptAxis, telling, unique, valuesOf, varying } from "../dimensions";
import { narrow } from "../facets";
import { against, Lines } from "../charts";
import { throughput } from "../parts";
import { sourceOf } from "../source";
import { caseTable, configuration, valueCell } from "../tables";
import { none, type Page, type View } from "../view";

export const sweepsHeading = (view: View): HTMLElement =>
  heading("Sweeps", tabs(view, [["sweeps", "Grid"], ["tradeoff", "Trade-off"], ["tuning", "Tuner’s trials"]]));

const along = ["size", "batch", "global_batch", "concurrency", "rate", "ranks"];
const splits = ["run", "gpu", "mode", "method", "testbed", "framework", "type"];

/** What the address asks for, as far as these cases have it. */
function layoutOf(view: View, cases: Case[]): { x: string; split: string } {
  const names = varying(cases);
  const [swept, axes] = [sweptAxis(cases, along), unique([...axesOf(cases, along), ...names.filter((name) => name !== "benchmark"), ...names])];
  const x = view.get("x") === none ? "" : view.among("x", axes, swept || (isList(cases) ? "" : undefined));
  const others = telling(cases, splitting(cases, x)).filter((name) => name !== "benchmark");
  const likely = [...splits.filter((name) => others.includes(name)), ...others.filter((name) => !isOrdered(cases, name)), ...others];
  return { x, split: view.among("split", [...names.filter((name) => name !== x), none], likely[0] ?? none) };
}

export const sweepsPage: Page = async (view, index) => {
  const source = await sourceOf(view, index, "sweeps");
  if (source.cases.length === 0) {
    return [sweepsHeading(view), empty("Nothing has been stored yet", "Any result with parameters appears here: a suite with a matrix, or a table with a column for each setting.",
      "gatehouse run --quick inference", "gatehouse ingest grid.csv")];
  }
  // The benchmark comes first, since the metrics and the parameters depend on it.
  const byBenchmark = [view.get("x"), view.get("split")].includes("benchmark");
  const outer = narrow(view, source.cases, {
    worked, crowded: (some) => !byBenchmark && varying(some).includes("benchmark"),
    free: () => varying(source.cases).filter((name) => byBenchmark || name !== "benchmark"),
  });
  const metrics = metricsOf(outer.items);
  const metric = view.named("metric", metrics, outer.items.flatMap((one) => throughput(one)?.metric ?? [])[0]);
  const measured = outer.items.filter(exactly(metric));
  const { x, split } = layoutOf(view, measured);
  const inner = narrow(view, measured, {
    worked, spared: source.spared, free: () => [x, x && split, "benchmark"],
    crowded: (some) => x !== "" && countOf(some, splitting(some, x)) > countOf(some, [split]),
  });
  const cases = inner.items;
  const names = unique([...varying(measured), ...(varying(source.cases).includes("benchmark") ? ["benchmark"] : [])]).map((name) => [name, spoken(name)] as const);
  return [
    sweepsHeading(view),
    controls(source.list, ...outer.lists, select(view, "metric", "metric", metricOptions(metrics), metric),
      names.length > 0 && select(view, "x", "against", [...names, [none, "nothing: bars"]], x || none),
      names.length > 1 && x !== "" && select(view, "split", "split by", [[none, "nothing"], ...names.filter(([name]) => name !== x)], split), ...inner.lists),
    source.credit(cases),
    inner.notice, grid(against(cases, exactly(metric), x)),
    ...section(`${capital(labelOf({ metric }))} in each cell`, x ? matrix(cases, metric, x) : caseTable(view, cases)),
    ...section("Configuration", configuration(cases)),
  ];
};

/** A row for each line and a column for each x, so that a cell that ran out of memory has a place. */
function matrix(cases: Case[], metric: string, x: string): Child {
  const placed = cases.filter((one) => at(one, x));
  const rows = new Lines(placed, x).group(placed.map((one) => ({ one })));
  type Row = (typeof rows)[number];
  const column = (value: string): Column<Row> => ({
    name: `${spoken(x)} ${shown(x, value)}`, className: "number",
    cell: ({ items }) => valueCell(items.filter(({ one }) => at(one, x) === value).map(({ one }) => exactly(metric)(one))[0]),
  });
  return rows.length > 0 && table("Cells", [{ name: "Series", className: "word", cell: ({ name }) => name }, ...valuesOf(placed, x).slice(0, 100).map(column)], rows);
}
