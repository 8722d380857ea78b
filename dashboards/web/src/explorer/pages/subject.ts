// What the pages about one kind of work have in common.
import { type Child, el } from "../../kit/dom";
import { tiles } from "../../kit/table";
import { count, format } from "../../kit/units";
import { capital, type Case, labelOf, type Picker } from "../cases";
import { controls, empty, grid, heading, link, section, select } from "../controls";
import { at, countOf, describe, isOrdered, splitting, spoken, telling, unique, varying } from "../dimensions";
import { narrow } from "../facets";
import { found, signalChart } from "../figures";
import { memory } from "../parts";
import { sourceOf } from "../source";
import { caseTable, configuration } from "../tables";
import { address, type Page, type View } from "../view";

export type Tile = Parameters<typeof tiles>[0][number];

export interface Subject {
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

const asBars = "-";
const gpuMemorySignal = "memory_used_bytes";

export const worked = ({ results }: Case): boolean => results.some(({ value }) => value !== null);

/** The numbers that vary within some benchmark on some testbed, the likeliest first. */
export function axesOf(cases: Case[], preferred: string[]): string[] {
  const swept = (name: string) => {
    const having = cases.filter((one) => at(one, name));
    return isOrdered(cases, name) && countOf(having, ["benchmark", name]) > countOf(having, ["benchmark"]);
  };
  const names = varying(cases).filter((name) => !["rev", "root", "device"].includes(name) && swept(name));
  return unique([...preferred.filter((name) => names.includes(name)), ...names.sort((a, b) => countOf(cases, [b]) - countOf(cases, [a]))]);
}

export const subjectPage = (subject: Subject): Page => async (view, index) => {
  const source = await sourceOf(view, index, view.page);
  const top = heading(subject.title, subject.beside?.(view));
  if (source.cases.length === 0) {
    const chosen = view.all("run").length > 0;
    const nothing = empty(chosen ? "The chosen runs have no such results" : "Nothing of this kind has been stored yet", ...subject.advice);
    nothing.append(...(chosen ? [link(address(view.page), "Show the latest", "button")] : []));
    return [top, nothing];
  }
  const xOf = (cases: Case[]) => (view.get("x") === asBars ? "" : view.among("x", axesOf(cases, subject.along)));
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
  const [x, axes] = [xOf(cases), axesOf(cases, subject.along)];
  const charted = cases.filter((one) => !x || at(one, x));
  const others = cases.length - charted.length;
  return [
    top,
    controls(source.list, ...lists, axes.length > 0 && select(view, "x", "against", [...axes.map((name) => [name, spoken(name)] as const), [asBars, "nothing: bars"]], x || asBars)),
    source.credit(cases),
    tiles([...subject.tiles(cases), gpuMemory(cases)]),
    grid([...subject.charts(charted, x), signalChart(unique(cases.map(({ run }) => run)), gpuMemorySignal)]),
    others > 0 && el("p", { className: "muted" }, `The charts leave out ${count(others, "case")} with no ${spoken(x)}. `, link(view.with({ x: asBars }), "Show all as bars")),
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
