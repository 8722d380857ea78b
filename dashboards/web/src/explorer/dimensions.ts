// A dimension is whatever tells results apart: the run, the testbed, the benchmark or a parameter.
import type { Axis } from "../kit/chart";
import { collator } from "../kit/dom";
import { format } from "../kit/units";

export interface Placed {
  dimensions: Map<string, string>;
}

const own = ["run", "testbed", "benchmark"];
export const isParameter = (dimension: string): boolean => !own.includes(dimension);
export const asDimension = (parameter: string): string => (isParameter(parameter) ? parameter : `${parameter} (parameter)`);

export const unique = <T>(items: Iterable<T>): T[] => [...new Set(items)];

export function groupBy<T>(items: T[], key: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const name = key(item);
    (groups.get(name) ?? groups.set(name, []).get(name))?.push(item);
  }
  return groups;
}

/** The empty text stands for a dimension that is not set. */
export const at = (item: Placed, dimension: string): string => item.dimensions.get(dimension) ?? "";
export const keyOf = (item: Placed, dimensions: string[]): string => JSON.stringify(dimensions.map((name) => at(item, name)));
export const countOf = (items: Placed[], dimensions: string[]): number => new Set(items.map((item) => keyOf(item, dimensions))).size;

export function dimensionsOf(items: Placed[]): string[] {
  const names = new Set(items.flatMap(({ dimensions }) => [...dimensions.keys()]));
  return [...own.filter((name) => names.has(name)), ...[...names].filter(isParameter).sort(collator.compare)];
}

export const varying = (items: Placed[]): string[] =>
  dimensionsOf(items).filter((name) => items.some((item) => at(item, name) !== at(items[0] ?? item, name)));

/** False of a parameter that is fixed once the benchmark and the testbed are. */
export const isChoice = (items: Placed[], name: string): boolean =>
  !isParameter(name) || countOf(items, ["testbed", "benchmark", name]) > countOf(items, ["testbed", "benchmark"]);

const sizes = ["tiny", "small", "medium", "large"];

/** What "size" is called where it is a number for some benchmarks and a name for others. */
export const sizeInBytes = "size in bytes";

/** NaN unless the text is a number, as are "~1024", "50%" and "inf". */
function numberOf(text: string): number {
  if (/^inf(inity)?$/i.test(text)) {
    return Infinity;
  }
  return /^~?-?[\d.]+(e[-+]?\d+)?%?$/i.test(text) ? Number(text.replace(/[~%]/g, "")) : NaN;
}

function inOrder(a: string, b: string): number {
  const named = sizes.includes(a) && sizes.includes(b);
  return (named ? sizes.indexOf(a) - sizes.indexOf(b) : numberOf(a) - numberOf(b)) || collator.compare(a, b);
}

export const valuesOf = (items: Placed[], dimension: string): string[] => unique(items.map((item) => at(item, dimension))).sort(inOrder);
const setValues = (items: Placed[], dimension: string) => valuesOf(items, dimension).filter(Boolean);

export const byDimensions = (dimensions: string[]) => (a: Placed, b: Placed): number =>
  dimensions.reduce((order, name) => order || inOrder(at(a, name), at(b, name)), 0);

/** Whether a dimension has several values that a line may join. */
export function isOrdered(items: Placed[], dimension: string): boolean {
  const values = setValues(items, dimension);
  return isParameter(dimension) && values.length > 1 && (values.every((value) => !Number.isNaN(numberOf(value))) || values.every((value) => sizes.includes(value)));
}

const units = new Map([
  ["size", "B"], [sizeInBytes, "B"], ["rate", "requests/s"], ["concurrency", "requests"], ["length", "tokens"], ["seq_len", "tokens"], ["depth", "tokens"],
]);

export function shown(dimension: string, value: string): string {
  return units.get(dimension) === "B" && /^\d+$/.test(value) ? format(Number(value), "B") : value || "not set";
}

export const spoken = (name: string): string =>
  name.replaceAll("_", " ").replace(/\b(ttft|tpot|itl|mfu|vram|gpu|cpu|p2p|tp|e2e|h2d|d2h|tflops)(?=s?\b)/g, (word) => word.toUpperCase());

export function describe(item: Placed, dimensions: string[]): string {
  const part = (name: string) => (isParameter(name) ? `${name}=${shown(name, at(item, name))}` : at(item, name));
  return dimensions.filter((name) => at(item, name)).map(part).join(" · ");
}

/** The fewest dimensions, of those given, that tell the items apart as well as all do. */
export function telling(items: Placed[], dimensions: string[]): string[] {
  const kept: string[] = [];
  const first = ["run", "benchmark"];
  // One that some items lack would leave those without a name.
  const common = dimensions.filter((name) => items.every((item) => at(item, name)));
  const isShort = (name: string) => items.every((item) => at(item, name).length <= 40);
  let groups = 1;
  for (const name of unique([...first.filter((name) => dimensions.includes(name)), ...common.filter(isShort), ...common, ...dimensions])) {
    const more = countOf(items, [...kept, name]);
    // Results from other hardware are always named as such.
    if (more > groups || (name === "testbed" && !kept.includes("run") && countOf(items, [name]) > 1)) {
      kept.push(name);
      groups = more;
    }
  }
  return kept;
}

/** The dimensions that make separate lines against x. A number that only follows x, such as the requests at a load, does not. */
export function splitting(items: Placed[], x: string): string[] {
  const along = countOf(items, [x]);
  const follows = (name: string) =>
    isOrdered(items, name) && items.every((item) => at(item, name)) && countOf(items, [x, name]) === along && 2 * countOf(items, [name]) >= along;
  return varying(items).filter((name) => name !== x && !(x && follows(name)));
}

/** The numbers that vary within some benchmark, the likeliest first. */
export function axesOf(items: Placed[], preferred: string[]): string[] {
  const swept = (name: string) => {
    const having = items.filter((item) => at(item, name));
    return isOrdered(items, name) && countOf(having, ["benchmark", name]) > countOf(having, ["benchmark"]);
  };
  const names = varying(items).filter((name) => !["rev", "root", "device"].includes(name) && swept(name));
  return unique([...preferred.filter((name) => names.includes(name)), ...names.sort((a, b) => countOf(items, [b]) - countOf(items, [a]))]);
}

/** The likeliest axis along which there are lines to see, and not mostly lone points. It is empty if there is none. */
export function sweptAxis(items: Placed[], preferred: string[]): string {
  return axesOf(items, preferred).find((x) => {
    const placed = items.filter((item) => at(item, x));
    return placed.length >= (isList(placed) ? 2 : 1.25) * countOf(placed, splitting(placed, x));
  }) ?? "";
}

/** Whether the items are a list of named things, such as kernels or models, and no grid. To narrow that down would leave one or two. */
export function isList(items: Placed[]): boolean {
  const size = countOf(items, dimensionsOf(items).filter((name) => name !== "run"));
  const names = countOf(items, ["benchmark"]) > 1 ? ["benchmark"] : varying(items).filter((name) => isParameter(name) && !isOrdered(items, name));
  return size > 12 && names.some((name) => 2 * countOf(items, [name]) > size);
}

export function axisOf(items: Placed[], dimension: string, label = spoken(dimension)): { axis: Axis; place: (item: Placed) => number } {
  const values = setValues(items, dimension);
  if (isParameter(dimension) && values.every((value) => Number.isFinite(numberOf(value)))) {
    return { axis: { label, unit: units.get(dimension) ?? (values[0]?.endsWith("%") ? "%" : ""), scale: "auto" }, place: (item) => numberOf(at(item, dimension)) };
  }
  // With "inf" among them, numbers stand at even distances.
  const unit = values.some((value) => numberOf(value) === Infinity) && units.get(dimension);
  return { axis: { label: unit ? `${label} (${unit})` : label, categories: values.map((value) => shown(dimension, value)) }, place: (item) => values.indexOf(at(item, dimension)) };
}
