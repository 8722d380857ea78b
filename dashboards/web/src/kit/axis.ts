import { displayFor, format, moment, takesPrefix } from "./units";

export interface Axis {
  label: string;
  /** The base unit of the values. */
  unit?: string;
  /** "auto" is logarithmic where the values span a wide range. Times are seconds since 1970. */
  scale?: "linear" | "log" | "auto" | "time";
  /** Names for the values 0, 1, 2 and so on. */
  categories?: string[];
  /** Reach down to zero, if the scale is linear. */
  zero?: boolean;
  /** The least that a linear axis spans, so that noise does not look like a cliff. */
  leastSpan?: number;
}

/** An axis fitted to its values. A place is a value after the scale's transformation. */
export interface Scale {
  title: string;
  range: [number, number];
  place(value: number): number;
  /** At most about `room` ticks, by their places. */
  ticks(room: number): Map<number, string>;
  describe(value: number): string;
}

function extent(values: number[]): [low: number, high: number] {
  return values.length > 0 ? [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))] : [0, 1];
}

const positive = (values: number[]) => values.filter((value) => value > 0);

/** Zero does not rule a logarithmic scale out: it gets a place of its own at the start. */
export function canBeLogarithmic({ categories, scale }: Axis, values: number[]): boolean {
  return !categories && scale !== "time" && values.every((value) => value >= 0) && values.some((value) => value > 0);
}

export function isLogarithmic(axis: Axis, values: number[], direction: "x" | "y"): boolean {
  const [low, high] = extent(positive(values));
  const wide = values.includes(0) ? direction === "x" && high / low >= 50 : high / low >= (direction === "x" ? 4 : 50);
  return canBeLogarithmic(axis, values) && (axis.scale === "log" || (axis.scale === "auto" && wide));
}

export function fit(axis: Axis, values: number[], direction: "x" | "y"): Scale {
  const [low, high] = extent(values);
  if (axis.categories) {
    return categorical(axis.label, axis.categories);
  }
  if (axis.scale === "time") {
    return temporal(axis.label, low, high);
  }
  if (isLogarithmic(axis, values, direction)) {
    const scale = logarithmic(axis, ...extent(positive(values)), direction === "x" ? [...new Set(positive(values))].sort((a, b) => a - b) : []);
    return low === 0 ? withZero(scale) : scale;
  }
  return linear(axis, low, high, direction === "x" ? 0.03 : 0.08, direction === "x" && values.every(Number.isInteger));
}

const same = (value: number) => value;
const thin = <T>(items: T[], room: number) => items.filter((_, i) => i % Math.ceil(items.length / Math.max(room, 1)) === 0);

function multiples(step: number, low: number, high: number): number[] {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.min(Math.floor(high / step) - first + 1, 2000) }, (_, i) => (first + i) * step + 0);
}

function categorical(title: string, names: string[]): Scale {
  return {
    title,
    range: [-0.5, names.length - 0.5],
    place: same,
    // Counted back from the last, which is usually the one of interest.
    ticks: (room) => new Map(thin([...names.entries()].reverse(), room).reverse()),
    describe: (value) => names[value] ?? "",
  };
}

const hour = 3600;
const day = 24 * hour;
const durations = [1, 5, 15, 60, 300, 900, hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day, 14 * day, 30 * day, 91 * day, 365 * day];

function temporal(label: string, low: number, high: number): Scale {
  const margin = 0.03 * (high - low) || hour;
  const range: [number, number] = [low - margin, high + margin];
  const span = range[1] - range[0];
  return {
    title: `${label} (UTC)`,
    range,
    place: same,
    ticks(room) {
      const step = durations.find((duration) => span / duration <= room && (duration >= day || span < 3 * day)) ?? span / room;
      const text = (time: number) => {
        const iso = new Date(1000 * time).toISOString();
        return step >= day ? iso.slice(0, 10) : step >= 60 ? iso.slice(5, 16).replace("T", " ") : iso.slice(11, 19);
      };
      return new Map(multiples(step, ...range).map((time) => [time, text(time)]));
    },
    describe: moment,
  };
}

function logarithmic({ label, unit = "" }: Axis, low: number, high: number, measured: number[]): Scale {
  const margin = 0.05 * Math.log2(high / low) || 1;
  const range: [number, number] = [Math.log2(low) - margin, Math.log2(high) + margin];
  const within = (value: number) => Math.log2(value) >= range[0] && Math.log2(value) <= range[1];
  const doubling = unit === "B" || (measured.length > 0 && measured.every((value) => Number.isInteger(Math.log2(value))));
  const decades = multiples(1, Math.floor(Math.log10(low)) - 1, Math.log10(high) + 1).map((power) => 10 ** power);
  const candidates = (room: number) => {
    if (doubling) {
      // Sizes that grow by a steady factor are their own ticks.
      const powers = measured.map(Math.log2);
      const steady = powers.length > 2 && powers.every((power, i) => power === (powers[0] ?? 0) + (i * Math.log2(high / low)) / (powers.length - 1));
      return thin(steady ? powers : multiples(1, ...range), room).map((power) => 2 ** power);
    }
    const fine = decades.flatMap((decade) => [decade, 2 * decade, 5 * decade]).filter(within);
    return fine.length <= room + 1 ? fine : thin(decades.filter(within), room);
  };
  // Over several prefixes, each tick carries its own.
  const tickUnit = takesPrefix(unit) ? unit : "";
  return {
    title: `${label} (${unit && !tickUnit ? `${unit}, ` : ""}log scale)`,
    range,
    place: Math.log2,
    ticks(room) {
      const values = candidates(room);
      return new Map((values.length > 1 ? values : [low, high]).map((value) => [Math.log2(value), format(value, tickUnit)]));
    },
    describe: (value) => format(value, unit),
  };
}

function withZero(scale: Scale): Scale {
  const [from, to] = scale.range;
  const zero = from - (to - from) / 10;
  return {
    ...scale,
    range: [zero - (to - from) / 25, to],
    place: (value) => (value > 0 ? scale.place(value) : zero),
    ticks: (room) => new Map([[zero, "0"], ...scale.ticks(room - 1)]),
  };
}

const exact = new Intl.NumberFormat("en", { maximumSignificantDigits: 7 });
const compact = new Intl.NumberFormat("en", { maximumSignificantDigits: 5, notation: "compact" });

function linear({ label, unit = "", zero, leastSpan = 0 }: Axis, least: number, most: number, padding: number, integers: boolean): Scale {
  const { divisor, label: shown } = displayFor(unit, Math.max(Math.abs(least), Math.abs(most)));
  const [from, to] = zero ? [Math.min(least, 0), Math.max(most, 0)] : [least, most];
  const middle = (from + to) / 2;
  const reach = (0.5 + padding) * (Math.max(to - from, leastSpan) || Math.abs(middle) || 1);
  const floor = least >= 0 && (zero === true || padding > 0.05) ? 0 : -Infinity;
  const range: [number, number] = [Math.max(middle - reach, floor) / divisor, (middle + reach) / divisor];
  return {
    title: label === unit || !shown ? shown || label : `${label} (${shown})`,
    range,
    place: (value) => value / divisor,
    ticks(room) {
      const rough = Math.max((range[1] - range[0]) / room, integers && divisor === 1 ? 1 : 0);
      const decade = 10 ** Math.floor(Math.log10(rough));
      const step = decade * ([1, 2, 5].find((factor) => factor * decade >= rough) ?? 10);
      const style = step >= 1000 ? compact : exact;
      const text = (tick: number) => (tick !== 0 && (step < 1e-6 || step > 1e14) ? tick.toExponential(2) : style.format(tick));
      return new Map(multiples(step, ...range).map((tick) => [tick, text(tick)]));
    },
    describe: (value) => format(value, unit),
  };
}
