// A chart keeps every point, for its zoom, its smoothing and its download. It draws only those that can be told apart.
import type { Scale } from "./axis";
import type { Line, Point } from "./figure";

const [columns, rows] = [1000, 200];

const cellOf = (scale: Scale, cells: number, value: number) => Math.floor((cells * (scale.place(value) - scale.range[0])) / (scale.range[1] - scale.range[0]));

/** Keeps a long line's ends and gaps, and the lowest and highest point of each column, so that no spike is lost. Dots keep one in each cell. */
export function thinned(line: Line, x: Scale, y: Scale): Line {
  const { points, style } = line;
  if (points.length <= 2 * columns) {
    return line;
  }
  const kept = new Map<number, Point>();
  const keep = (slot: number, point: Point, better?: (other: number) => boolean) => {
    const other = kept.get(slot);
    if (!other || better?.(other.y ?? 0)) {
      kept.set(slot, point);
    }
  };
  for (const point of points) {
    const [column, value] = [(rows + 2) * cellOf(x, columns, point.x), point.y];
    if (value === null) {
      keep(column - 1, point);
    } else if (style === "dots") {
      keep(column + cellOf(y, rows, value), point);
    } else {
      keep(column, point, (other) => value < other);
      keep(column + 1, point, (other) => value > other);
    }
  }
  const drawn = new Set([points[0], ...kept.values(), points.at(-1)]);
  return { ...line, points: points.filter((point) => drawn.has(point)) };
}
