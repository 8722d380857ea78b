import type { Metric, Pairs, Result, Run } from "./data";
import { asDimension, countOf, dimensionsOf, groupBy, type Placed, sizeInBytes, spoken, unique, varying } from "./dimensions";
import { namer } from "./names";

/** A benchmark with one choice of parameters, as one run measured it. */
export interface Case extends Placed {
  run: Run;
  benchmark: string;
  params: Pairs;
  pages: string[];
  results: Result[];
  /** The name of its run, if that is one of several that the user chose. None of those may vanish from a chart without a word. */
  chosen?: string;
}

type Stored = Run["cases"][number];

/** Unless they are compared, the run is a dimension only where it has to be, so that runs of one level each join into a line. */
export function casesOf(runs: Run[], why: "latest" | "chosen" | "compared" = "latest"): Case[] {
  const runName = namer(runs);
  const isSize = ([name, value]: Pairs[number], inBytes: boolean) => name === "size" && /^\d+$/.test(value) === inBytes;
  const namedSizes = runs.some(({ cases }) => cases.some(({ params }) => params.some((pair) => isSize(pair, false))));
  const cases = runs.flatMap((run) =>
    withFailedCells(run.cases).map((stored): Case => {
      const params = [...stored.params, ...(stored.implied ?? [])].map((pair) => [namedSizes && isSize(pair, true) ? sizeInBytes : asDimension(pair[0]), pair[1]] as const);
      const chosen = why !== "latest" && runs.length > 1 && { chosen: runName(run) };
      return { ...stored, ...chosen, run, dimensions: new Map([["testbed", run.testbed], ["benchmark", stored.benchmark], ...params]) };
    }),
  );
  if (why === "compared" || countOf(cases, dimensionsOf(cases)) < cases.length) {
    cases.forEach(({ dimensions, run }) => dimensions.set("run", runName(run)));
  }
  return cases;
}

/** The dimensions that vary inside some run. */
export const withinRuns = (cases: Case[]): string[] => unique([...groupBy(cases, ({ run }) => run.key).values()].flatMap(varying));

/** The dimensions in which runs differ as wholes. To narrow one down would hide a run. */
export function betweenRuns(cases: Case[]): string[] {
  const within = withinRuns(cases);
  return varying(cases).filter((name) => !within.includes(name));
}

const failedCell = ({ results }: Stored) => results.find(({ metric, value }) => metric === "suite" && value === null);

/** A cell that failed whole has one result, under its suite's name. It is given the cases of the cell that is most like it. */
function withFailedCells(stored: Stored[]): Stored[] {
  const measured = stored.filter((one) => !failedCell(one));
  const identity = ({ benchmark, params }: Stored) => JSON.stringify([benchmark, params]);
  const known = new Set(measured.map(identity));
  const added = stored.flatMap((cell) => {
    const failure = failedCell(cell);
    if (!failure) {
      return [];
    }
    const axes = new Map(cell.params);
    const axisOf = (name: string) => name.replace(/^matrix_/, "");
    const inCell = ({ params }: Stored) => params.filter(([name]) => axes.has(axisOf(name)));
    const likeness = ([one]: Stored[]) => (one ? inCell(one).filter(([name, value]) => axes.get(axisOf(name)) === value).length : 0);
    const others = groupBy(measured.filter((one) => axes.size > 0 && inCell(one).length >= axes.size), (one) => JSON.stringify(inCell(one)));
    const [nearest = []] = [...others.values()].sort((a, b) => likeness(b) - likeness(a));
    const copies = nearest.map((one): Stored => ({
      ...one,
      params: one.params.map(([name, value]) => [name, axes.get(axisOf(name)) ?? value]),
      results: one.results.map(({ metric, unit }) => ({ ...failure, metric, unit })),
    })).filter((copy) => !known.has(identity(copy)));
    return copies.length > 0 ? copies : [cell];
  });
  return [...measured, ...added];
}

const outcomes = new Map([["oom", "out of memory"], ["timeout", "timed out"], ["wrong", "wrong output"]]);

export const worked = ({ results }: Case): boolean => results.some(({ value }) => value !== null);

export const failureOf = ({ outcome }: Result): string | undefined => (outcome === "ok" ? undefined : (outcomes.get(outcome) ?? outcome));

/** Finds the result of a case that plays some part, whatever its tool calls it. */
export type Picker = (one: Case) => Result | undefined;

/** Picks by the unit, and by the first of the names that any metric has. */
export function picker(unit: RegExp, ...names: RegExp[]): Picker {
  return ({ results }) => names.flatMap((name) => results.filter((result) => unit.test(result.unit) && name.test(result.metric)))[0];
}

export const exactly = (name: string): Picker => ({ results }) => results.find(({ metric }) => metric === name);

export function metricsOf(cases: Case[]): string[] {
  const results = cases.flatMap(({ results }) => results).filter(({ metric, curve }) => metric !== "suite" && curve?.axis !== "size");
  return unique([...results.filter(({ restates }) => !restates), ...results].map(({ metric }) => metric));
}

export const labelOf = ({ metric }: Pick<Metric, "metric">): string => (/^[num]s$/.test(metric) ? "time" : spoken(metric));
export const metricOptions = (metrics: string[]) => metrics.map((metric) => [metric, labelOf({ metric })] as const);
/** A metric that is named after its unit, such as "s/step", keeps its case. */
export const capital = (text: string): string => (/^\w{1,2}\//.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1));
export const betterNote = ({ better }: Metric): string => (better ? `${better} is better` : "");
