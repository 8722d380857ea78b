// What the pages about one kind of work have in common.
import { type Child, el } from "../kit/dom";
import { tiles } from "../kit/table";
import { count, format } from "../kit/units";
import { capital, type Case, labelOf, type Picker, worked } from "./cases";
import { controls, empty, grid, heading, link, section, select, trendLinks } from "./controls";
import { at, axesOf, countOf, describe, splitting, spoken, telling, unique, varying } from "./dimensions";
import { narrow } from "./facets";
import { found, signalChart } from "./charts";
import { gpuMemorySignal, memory } from "./parts";
import { sourceOf } from "./source";
import { caseTable, configuration } from "./tables";
import { address, none, type Page, type View } from "./view";

export type Tile = Parameters<typeof tiles>[0][number];

interface Kind {
  title: string;
  beside?(view: View): Child;
  /** The dimensions to plot against, the likeliest first. */
  along: string[];
  tiles(cases: Case[]): Tile[];
  /** The dimension x is empty where there is none to plot against. */
  charts(cases: Case[], x: string): Child[];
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
  const xOf = (cases: Case[]) => (view.get("x") === none ? "" : view.among("x", axesOf(cases, kind.along)));
  // Where benchmarks have axes of their own, a chart along any one would leave most cases out.
  const scattered = (some: Case[]) => {
    const x = xOf(some);
    const mayChoose = !view.get("in.benchmark") && !source.spared.includes("benchmark") && countOf(some, ["benchmark"]) > 1;
    return mayChoose && x !== "" && !view.get("x") && 2 * some.filter((one) => at(one, x)).length < some.length;
  };
  const { items: cases, lists } = narrow(view, source.cases, {
    worked, spared: source.spared, first: scattered(source.cases) ? ["benchmark"] : [],
    free: (some) => [xOf(some)],
    crowded(some) {
      const x = xOf(some);
      const placed = some.filter((one) => !x || at(one, x));
      const curved = some.some(({ results }) => results.some(({ curve }) => curve));
      return scattered(some) || countOf(placed, splitting(placed, x)) > (x || curved ? 8 : 40);
    },
  });
  const [x, axes] = [xOf(cases), axesOf(cases, kind.along)];
  const charted = cases.filter((one) => !x || at(one, x));
  const others = cases.length - charted.length;
  return [
    top,
    controls(source.list, ...lists, axes.length > 0 && select(view, "x", "against", [...axes.map((name) => [name, spoken(name)] as const), [none, "nothing: bars"]], x || none)),
    source.credit(cases),
    trendLinks(cases.map(({ benchmark }) => benchmark), cases[0]?.run.testbed),
    tiles([...kind.tiles(cases), gpuMemory(cases)]),
    grid([...kind.charts(charted, x), signalChart(unique(cases.map(({ run }) => run)), gpuMemorySignal)]),
    others > 0 && el("p", { className: "muted" }, `The charts leave out ${count(others, "case")} with no ${spoken(x)}. `, link(view.with({ x: none }), "Show all as bars")),
    ...section("Results", caseTable(view, cases)),
    ...section("Configuration", configuration(cases)),
  ];
};

export const unrecorded = (name: string): Tile => ({ name, figure: "–", note: "not recorded" });

/** The highest or the lowest value of the commonest metric that plays a part, and where it was found. */
export function extreme(name: string, cases: Case[], pick: Picker, which: "highest" | "lowest"): Tile {
  const [items = []] = found(cases, pick).map((all) => all.filter(({ result }) => result.value !== null)).sort((a, b) => b.length - a.length);
  const [best] = items.sort((a, b) => (which === "highest" ? -1 : 1) * ((a.result.value ?? 0) - (b.result.value ?? 0)));
  if (!best) {
    return unrecorded(name);
  }
  const where = describe(best.one, telling(cases, varying(cases)));
  return { name, figure: format(best.result.value ?? 0, best.result.unit), note: where || capital(labelOf(best.result)) };
}

/** The benchmark's own figure, and else the most that telemetry saw on any card. */
function gpuMemory(cases: Case[]): Tile {
  const own = extreme("Peak memory", cases, memory, "highest");
  const seen = unique(cases.map(({ run }) => run)).flatMap(({ signals }) => signals.filter(({ name }) => name === gpuMemorySignal).map(({ summary }) => summary[2]));
  if (own.figure !== "–") {
    return own;
  }
  return seen.length > 0 ? { name: "GPU memory", figure: format(Math.max(...seen), "B"), note: "the most in use on one card" } : unrecorded("GPU memory");
}
