// What the pages about one kind of work have in common.
import type { Child } from "../kit/dom";
import { type Tile, tiles } from "../kit/table";
import { type Case, exactly, metricsOf, type Picker } from "./cases";
import { controls, empty, grid, heading, link, section, trendLinks } from "./controls";
import type { Metric } from "./data";
import { isList, spoken, unique } from "./dimensions";
import { against, curves, signalChart, withoutRepeats } from "./charts";
import { gpuMemorySignal } from "./parts";
import { sliceOf } from "./slice";
import { sourceOf } from "./source";
import { caseTable, configuration } from "./tables";
import { Tiles } from "./tiles";
import { address, type Page, type View } from "./view";

export interface Kind {
  title: string;
  beside?(view: View): Child;
  /** The dimensions to plot against, the likeliest first. */
  along: string[];
  /** What the dimension "size" is called here. */
  size?: string;
  /** In rows. The first stands above the charts, and the others below. */
  tiles(of: Tiles): Tile[][];
  /** The curves to draw first. Any other that the cases have comes after them. */
  curves?: Picker[];
  /** What to draw against a dimension, or as bars. */
  values: Picker[];
  /** Further charts. The dimension x is empty where there is none to plot against. */
  more?(cases: Case[], x: string): Child[];
  /** What appears here, and the commands that make some. */
  advice: [string, ...string[]];
}

export const kindPage = (kind: Kind): Page => async (view, index) => {
  const source = await sourceOf(view, index, view.page);
  const top = heading(kind.title, kind.beside?.(view));
  if (source.cases.length === 0) {
    const chosen = view.all("run").length > 0;
    const nothing = empty(chosen ? "The chosen runs have no such results" : "Nothing of this kind has been stored yet", ...kind.advice);
    nothing.append(...(chosen ? [link(address(view.page), "Show the latest", "button")] : []));
    return [top, nothing];
  }
  const { cases, lists, figures } = overview(kind, view, source.cases, source.spared);
  return [
    top, controls(source.list, ...lists), source.credit(cases),
    trendLinks(cases.map(({ benchmark }) => benchmark), cases[0]?.run.testbed),
    ...figures,
    ...section("Results", caseTable(view, cases)),
    ...section("Configuration", configuration(cases)),
  ];
};

const [mostCurves, mostOthers] = [12, 4];

/** The judged metrics that play no known part. Beside some that do, only the times are worth a chart. */
function otherMetrics(kind: Kind, cases: Case[]): Picker[] {
  const known = new Set(cases.flatMap((one) => [...kind.values, ...(kind.curves ?? [])].map((pick) => pick(one)?.metric)));
  const judged = cases.flatMap(({ results }) => results).filter(({ metric, better, restates }) => better && !restates && metric !== "suite");
  const timesOnly = judged.some(({ metric }) => known.has(metric));
  const isPlainTime = ({ metric, unit }: Metric) => unit === "s" && !/_p[\d.]+$/.test(metric); // percentiles have charts of their own
  return unique(judged.filter((result) => !known.has(result.metric) && (!timesOnly || isPlainTime(result))).map(({ metric }) => metric)).slice(0, mostOthers).map(exactly);
}

/** The tiles and charts of one kind of work. */
export function overview(kind: Kind, view: View, all: Case[], spared: string[] = []): { cases: Case[]; lists: Child[]; figures: Child[] } {
  const { cases, charted, x, lists, notice, leftOut } = sliceOf(view, all, kind.along, spared);
  const [others, of] = [otherMetrics(kind, cases), new Tiles(view, cases, all, x)];
  const rows = kind.tiles(of);
  // The quickest of a list of kernels is no headline.
  const [above, ...below] = (rows.flat().length > 0 || isList(cases) ? rows : [others.flatMap((pick) => of.best(pick))]).map(tiles);
  const byStep = withoutRepeats(charted, [...(kind.curves ?? []), ...metricsOf(charted).map(exactly)], "curves").slice(0, mostCurves);
  const xLabel = x === "size" && kind.size ? kind.size : spoken(x);
  return {
    cases, lists,
    figures: [
      notice, above,
      grid([
        ...(kind.curves ? byStep.flatMap((pick) => curves(charted, pick)) : []),
        ...withoutRepeats(charted, [...kind.values, ...others], "values").flatMap((pick) => against(charted, pick, x, xLabel)),
        ...(kind.more?.(charted, x) ?? []), signalChart(unique(cases.map(({ run }) => run)), gpuMemorySignal),
      ]),
      leftOut, ...below,
    ],
  };
}
