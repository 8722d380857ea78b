// What is drawn on a chart besides its axes and lines, in CSS pixels.
import { color } from "./dom";
import type { Chart, Line, Point } from "./figure";
import { cross, type Look, ruleDash } from "./looks";

export const font = "12px system-ui, sans-serif";

/** The plotting area, and where values fall in it. */
export interface Area {
  width: number;
  height: number;
  x(value: number): number;
  y(value: number): number;
}

/** A point, and where it is drawn. */
export interface Spot {
  line: Line;
  look: Look;
  point: Point;
  left: number;
  top: number;
}

export function drawBackground(pen: CanvasRenderingContext2D, area: Area, { bands = [], rules = [] }: Chart): void {
  pen.fillStyle = color("band");
  for (const { low, high, from, to } of bands) {
    const left = from === undefined ? 0 : area.x(from);
    pen.fillRect(left, area.y(high), (to === undefined ? area.width : area.x(to)) - left, area.y(low) - area.y(high));
  }
  Object.assign(pen, { font, textAlign: "left", textBaseline: "top", lineWidth: 1 });
  pen.setLineDash(ruleDash);
  const written: [left: number, right: number][] = [];
  for (const { x, y = 0, tone = "muted", label } of rules) {
    pen.strokeStyle = pen.fillStyle = color(tone);
    pen.stroke(new Path2D(x === undefined ? `M0 ${area.y(y)}H${area.width}` : `M${area.x(x)} ${label ? 8 : 0}V${area.height}`));
    if (x !== undefined && label) {
      const width = pen.measureText(label).width + 8;
      const left = area.x(x) + width > area.width ? area.x(x) - width : area.x(x);
      if (written.every(([from, to]) => to <= left || left + width <= from)) {
        written.push([left, left + width]);
        pen.fillText(label, left, -6);
      }
    }
  }
}

/** A dense line gets a shape only now and then, which is enough to tell it from the others. */
export function drawShapes(pen: CanvasRenderingContext2D, area: Area, spots: Spot[]): void {
  const [first] = spots;
  if (!first?.look.shape) {
    return;
  }
  const { line, look } = first;
  const [shape, failure, tone, surface] = [new Path2D(look.shape), new Path2D(cross), color(look.tone), color("surface")];
  const stride = look.joined && spots.length > Math.max(area.width / 16, 30) ? Math.ceil(spots.length / (area.width / 70)) : 1;
  const size = line.style === "big" ? 1.5 : 1;
  const shown = spots.filter(({ point }, i) => point.y === null || i % stride === (2 * (line.look ?? 0)) % stride);
  const each = (draw: (failed: boolean) => void) => {
    for (const { point, left, top } of shown) {
      pen.save();
      pen.transform(size, 0, 0, size, left, top);
      draw(point.y === null);
      pen.restore();
    }
  };
  Object.assign(pen, { fillStyle: tone, lineWidth: 2 });
  pen.setLineDash([]);
  // All rims come first, or those of crowded dots would rub their neighbours out.
  each((failed) => {
    pen.strokeStyle = failed ? tone : surface;
    pen.stroke(failed ? failure : shape);
  });
  each((failed) => { if (!failed) pen.fill(shape); });
}

/** Writes each label where it covers no other and no point, if there is such a place. */
export function drawLabels(pen: CanvasRenderingContext2D, area: Area, spots: Spot[]): void {
  const labelled = spots.filter(({ point }) => point.label).slice(0, 60);
  const taken = labelled.length > 0 ? spots.map(({ left, top }) => new DOMRect(left - 5, top - 5, 10, 10)) : [];
  const free = (box: DOMRect) =>
    box.left >= 0 && box.right <= area.width + 12 && box.top >= -6 && box.bottom <= area.height &&
    !taken.some((other) => box.left < other.right && other.left < box.right && box.top < other.bottom && other.top < box.bottom);
  Object.assign(pen, { font, textAlign: "left", textBaseline: "middle", fillStyle: color("text"), strokeStyle: color("surface"), lineWidth: 3, lineJoin: "round" });
  for (const { point: { label = "" }, left, top } of labelled) {
    const { width } = pen.measureText(label);
    const corners = [0, -14, 14].flatMap((down) => [[9, down], [-9 - width, down], [-width / 2, down]] as const);
    const box = corners.map(([right, down]) => new DOMRect(left + right, top + down - 7, width, 14)).find(free);
    if (box) {
      taken.push(box);
      pen.strokeText(label, box.left, box.top + 7);
      pen.fillText(label, box.left, box.top + 7);
    }
  }
}
