// A page shows as much as can be read, and has a list for each dimension to choose what.
import { select } from "./controls";
import { at, dimensionsOf, groupBy, isParameter, type Placed, shown, spoken, valuesOf, varying } from "./dimensions";
import type { View } from "./view";

export interface Room<Item> {
  /** Whether these are too many to draw. */
  crowded(items: Item[]): boolean;
  /** The dimensions that the charts lay out. They get no list. */
  free(items: Item[]): string[];
  /** Those to narrow down before any other. */
  first?: string[];
  worked?(item: Item): boolean;
}

const all = "*";
const unset = "-";
const minor = ["rev", "sweep", "placement", "op", "root", "device", "threads"];

/** A parameter says nothing about a benchmark that does not have it. */
function keep<Item extends Placed>(items: Item[], dimension: string, value: string): Item[] {
  const having = new Set(items.filter((item) => at(item, dimension)).map((item) => at(item, "benchmark")));
  return items.filter((item) => at(item, dimension) === value || !having.has(at(item, "benchmark")));
}

export function narrow<Item extends Placed>(view: View, given: Item[], room: Room<Item>): { items: Item[]; lists: HTMLElement[] } {
  let items = given;
  const chosen = new Map<string, string>();
  const choose = (dimension: string, value: string) => {
    chosen.set(dimension, value);
    items = keep(items, dimension, value);
  };
  const asked = (dimension: string) => view.get(`in.${dimension}`);
  const obey = (dimension: string) => {
    const value = asked(dimension) === unset ? "" : asked(dimension);
    if (asked(dimension) && !room.free(items).includes(dimension) && items.some((item) => at(item, dimension) === value)) {
      choose(dimension, value);
    }
  };
  dimensionsOf(given).forEach(obey);

  while (room.crowded(items)) {
    const free = room.free(items);
    const open = varying(items).filter((name) => name !== "run" && !free.includes(name) && !chosen.has(name) && asked(name) !== all);
    const next = [...(room.first ?? []), "testbed", ...minor, "benchmark"].find((name) => open.includes(name)) ?? open.at(-1);
    if (next === undefined) {
      break;
    }
    // The value with the most to show, and of equals the first, which is the newest run's.
    const groups = [...groupBy(items.filter((item) => at(item, next) || !minor.includes(next)), (item) => at(item, next))];
    const worth = ([, group]: [string, Item[]]) => group.filter((item) => room.worked?.(item) ?? true).length;
    choose(next, groups.reduce((best, group) => (worth(group) > worth(best) ? group : best))[0]);
  }

  const within = (...dimensions: string[]) => given.filter((item) => dimensions.every((name) => (chosen.get(name) ?? at(item, name)) === at(item, name)));
  const [free, family] = [room.free(items), within("testbed", "benchmark")];
  const lists = dimensionsOf(given).filter((name) => name !== "run" && !free.includes(name)).flatMap((name) => {
    const among = isParameter(name) ? family : given;
    const having = new Set(among.filter((item) => at(item, name)).map((item) => at(item, "benchmark")));
    const values = valuesOf(among.filter((item) => having.has(at(item, "benchmark"))), name);
    const options = values.map((value) => [value || unset, shown(name, value)] as const);
    const current = chosen.get(name) === "" ? unset : (chosen.get(name) ?? all);
    // A benchmark may not have been measured on the testbed that was chosen, nor the other way round.
    const other = name === "benchmark" ? "testbed" : "benchmark";
    const apart = !isParameter(name) && valuesOf(within(other), name).length < values.length;
    return values.length > 1 ? select(view, `in.${name}`, spoken(name), [[all, "all"], ...options], current, apart ? { [`in.${other}`]: "" } : {}) : [];
  });
  return { items, lists };
}
