// Which of many cases a page draws, and against what.
import { type Child, el } from "../kit/dom";
import { count } from "../kit/units";
import { betweenRuns, type Case, worked } from "./cases";
import { mostBars } from "./charts";
import { link, select } from "./controls";
import { at, axesOf, countOf, groupBy, isList, splitting, spoken, sweptAxis } from "./dimensions";
import { narrow } from "./facets";
import { none, type View } from "./view";

interface Slice {
  cases: Case[];
  /** Those that have a place along x. A chosen run's stay, so that each chart can say why it lacks that run. */
  charted: Case[];
  /** The dimension to plot against, if there is one. */
  x: string;
  lists: Child[];
  /** Says which part is shown. */
  notice: Child;
  /** Says what the charts leave out of that. */
  leftOut: Child;
}

const hasCurve = ({ results }: Case) => results.some(({ curve }) => curve);

/** Bars are better than an axis on which some chosen run has no place, as long as they fit. */
function usualAxis(cases: Case[], along: string[]): string {
  const working = cases.filter(worked);
  const x = sweptAxis(working, along);
  const runsOf = (some: Case[]) => new Set(some.map(({ chosen }) => chosen)).size;
  return runsOf(working.filter((one) => at(one, x))) < runsOf(working) && cases.length <= mostBars ? "" : x;
}

/** As many cases as can be read, and the lists that choose others. Compared runs share the room, and what is the same throughout each is never chosen. */
export function sliceOf(view: View, all: Case[], along: string[], spared: string[] = [], compared = false): Slice {
  const xOf = (some: Case[]) => (view.get("x") === none ? "" : view.among("x", view.get("x") ? axesOf(some, along) : [], usualAxis(some, along)));
  // Where benchmarks have axes of their own, a chart along any one would leave most cases out.
  const scattered = (some: Case[]) => {
    const x = xOf(some);
    const mayChoose = !view.get("in.benchmark") && !spared.includes("benchmark") && countOf(some, ["benchmark"]) > 1;
    return mayChoose && x !== "" && !view.get("x") && 2 * some.filter((one) => at(one, x)).length < some.length;
  };
  const settled = compared ? betweenRuns(all) : [];
  const { items: cases, lists, notice } = narrow(view, all, {
    worked, spared, first: compared || scattered(all) ? ["benchmark"] : [],
    free: (some) => [xOf(some), ...settled],
    crowded(some) {
      const x = xOf(some);
      const asLines = x !== "" || some.some(hasCurve);
      const shares = [...groupBy(some, ({ run }) => (compared ? run.key : "")).values()];
      const room = Math.max(1, (asLines ? (compared ? 4 : 8) : mostBars) / shares.length);
      const overflows = (own: Case[]) => countOf(own, splitting(own, x)) > room;
      return scattered(some) || ((asLines || !isList(some)) && shares.some((own) => overflows(own.filter((one) => !x || at(one, x)))));
    },
  });
  const [x, axes] = [xOf(cases), axesOf(cases, along)];
  const others = cases.filter((one) => x && !at(one, x)).length;
  return {
    cases, x, notice, charted: cases.filter((one) => !x || at(one, x) || one.chosen),
    lists: [...lists, axes.length > 0 && select(view, "x", "against", [...axes.map((name) => [name, spoken(name)] as const), [none, "nothing: bars"]], x || none)],
    leftOut: others > 0 && el("p", { className: "muted" }, `The charts along ${spoken(x)} leave out ${count(others, "case")} without one. `, link(view.with({ x: none }), "Show all as bars")),
  };
}
