// Which runs a page is about: those in the address, or else the latest results of a suite.
import { type Child, el } from "../kit/dom";
import { count } from "../kit/units";
import { betweenRuns, type Case, casesOf } from "./cases";
import { link, runChip, select } from "./controls";
import type { Index, Run } from "./data";
import { unique } from "./dimensions";
import { loadCollection, loadRuns } from "./load";
import { address, type View } from "./view";

interface Source {
  cases: Case[];
  list: Child;
  /** The dimensions that must not be narrowed down unless that is asked for. */
  spared: string[];
  /** Says which runs these cases come from. */
  credit(shown: Case[]): HTMLElement;
}

export async function sourceOf(view: View, index: Index, page: string): Promise<Source> {
  const ids = view.all("run");
  // A suite that is only on other pages is no mistake, since the tabs carry it along.
  view.named("suite", unique(index.collections.map(({ suite }) => suite)));
  const collections = index.collections.filter(({ job, pages }) => !job && pages?.includes(page));
  const collection = ids.length > 0 ? undefined : (collections.find(({ suite }) => suite === view.get("suite")) ?? collections[0]);
  const runs = await (collection ? loadCollection(collection) : loadRuns(index, ids));
  const suites = collections.map(({ suite }) => [suite, suite || "unnamed"] as const);

  const credit = (shown: Case[]) => {
    const used = collection ? unique(shown.map(({ run }) => run)) : runs;
    const most = collection ? 4 : runs.length;
    const isAbsent = (run: Run) => !cases.some((one) => one.run === run);
    const disturbed = shown.filter(({ results }) => results.some((result) => result.disturbed)).length;
    return el("ul", { className: "chips" },
      el("li", {}, collection ? "Latest results, from" : "Chosen runs"),
      ...used.slice(0, most).map((run) => runChip(run, used.length > 2, isAbsent(run) && el("small", { className: "caution" }, "has no results of this kind"))),
      used.length > most && el("li", {}, `and ${count(used.length - most, "other")}`),
      collection && collection.size > runs.length && el("li", {}, `(${count(collection.size - runs.length, "older run")} left out)`),
      disturbed > 0 && el("li", { className: "caution" }, `Disturbed while measured: ${disturbed} of ${count(shown.length, "case")}`),
      el("li", {}, link(address("runs", { kind: page === "sweeps" ? "" : page, run: ids }), "Choose runs")),
      !collection && el("li", {}, link(address(view.page), "Show the latest")),
    );
  };
  const cases = casesOf(runs, collection ? "latest" : "chosen").filter(({ pages }) => pages.includes(page));
  return {
    cases,
    spared: collection ? [] : betweenRuns(cases),
    list: collection && select(view, "suite", "suite", suites, collection.suite),
    credit,
  };
}
