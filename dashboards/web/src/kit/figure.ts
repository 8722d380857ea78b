// What a chart shows. Every value is in the base unit of its axis.
import type { Axis } from "./axis";

export interface Point {
  x: number;
  /** Null leaves a gap in the line. */
  y: number | null;
  /** Why there is no value, such as "out of memory". It is marked at the top of the chart. */
  failure?: string | undefined;
  /** Written beside the point, where there is room. */
  label?: string | undefined;
  /** Added to the readout. */
  note?: string | undefined;
  /** Its y before it was smoothed. */
  raw?: number;
  /** Where a click or Enter leads. */
  href?: string | undefined;
}

export interface Line {
  name: string;
  points: Point[];
  /** "dots" are not joined; "big" dots are larger; a "guide" is dashed, and neither it nor a "faint" line can be pointed at. */
  style?: "line" | "dots" | "big" | "guide" | "faint";
  /** Which of the looks it has, so that it can keep one across charts. Default: its position. */
  look?: number;
  /** A colour of the style sheet, such as "bad", in place of its look's. */
  tone?: string;
}

/** A shaded range of y, over all of x or a part. */
export interface Band {
  name: string;
  low: number;
  high: number;
  from?: number;
  to?: number;
}

/** A dashed line across the chart, at an x or at a y. Rules of one name share a key. */
export interface Rule {
  name: string;
  x?: number;
  y?: number;
  /** A colour of the style sheet. Default: "muted". */
  tone?: string | undefined;
  /** Written at the top of a rule at an x, where there is room. */
  label?: string | undefined;
}

export interface Chart {
  title: string;
  x: Axis;
  y: Axis;
  lines: Line[];
  bands?: Band[];
  rules?: Rule[];
  /** A line under the title. */
  note?: string;
  /** What the chart leaves out, and why. */
  missing?: string | undefined;
}

export const xsOf = ({ lines }: Chart): number[] => lines.flatMap(({ points }) => points.map(({ x }) => x));

/** All that the y axis has to reach. */
export function ysOf({ lines, bands = [], rules = [] }: Chart): number[] {
  return [...lines.flatMap(({ points }) => points.flatMap(({ y }) => y ?? [])), ...bands.flatMap(({ low, high }) => [low, high]), ...rules.flatMap(({ y }) => y ?? [])];
}
