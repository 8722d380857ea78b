// What a reader may change about a chart: its range, its scales, its smoothing and which lines it shows.
import { canBeLogarithmic, isLogarithmic } from "./axis";
import { el } from "./dom";
import { downloadButton, rowsOf, slug } from "./download";
import { type Chart, type Line, xsOf, ysOf } from "./figure";

/** Where a page keeps its charts' adjustments, such as in its address. */
interface Settings {
  all(name: string): string[];
  note(changes: Record<string, string | string[]>): void;
}

let settings: Settings | undefined;

/** The charts that are made from here on start as these settings say, and note their changes there. */
export function keepAdjustmentsIn(place: Settings): void {
  settings = place;
}

const worthSmoothing = ({ style = "line", points }: Line) => style === "line" && points.length >= 20;

/** An exponential moving average that is not drawn towards zero at the start, as TensorBoard's is not. */
function smoothed(line: Line, weight: number): Line {
  let [sum, total] = [0, 0];
  const points = line.points.map((point) => {
    if (point.y === null) {
      return point;
    }
    [sum, total] = [weight * sum + point.y, weight * total + 1];
    return { ...point, y: sum / total, raw: point.y };
  });
  return { ...line, points };
}

export class Adjustments {
  private readonly given: Chart;
  readonly hidden: Set<string>;
  private readonly settings = settings;
  private readonly scales: { x?: "log" | "linear"; y?: "log" | "linear" } = {};
  private range: [from: number, to: number] | undefined;
  private smoothing: number;
  private readonly zoomOut = el("button", { onclick: () => { this.zoom(undefined); } }, "Reset zoom");

  constructor(chart: Chart, private readonly changed: () => void) {
    // A line keeps its look when those before it are hidden.
    this.given = { ...chart, lines: chart.lines.map((line, position) => ({ ...line, look: line.look ?? position })) };
    // Settings outlive the data that they were made for, so those that no longer fit are ignored.
    this.hidden = new Set(chart.lines.length > 1 ? this.noted("hide") : []);
    const [from = NaN, to = NaN] = this.noted("zoom")[0]?.split("_").map(Number) ?? [];
    this.range = from < to && !chart.x.categories && xsOf(chart).some((x) => from <= x && x <= to) ? [from, to] : undefined;
    this.zoomOut.hidden = !this.range;
    const weight = Number(this.noted("smooth")[0]);
    this.smoothing = weight > 0 && weight < 1 ? weight : 0;
  }

  /** As in "zoom.loss-by-step". The unit tells apart charts of one title. */
  private nameOf(setting: string): string {
    return `${setting}.${slug(`${this.given.title} ${this.given.y.unit ?? ""}`)}`;
  }

  private noted(setting: string): string[] {
    return this.settings?.all(this.nameOf(setting)) ?? [];
  }

  private note(setting: string, value: string | string[]): void {
    this.settings?.note({ [this.nameOf(setting)]: value });
  }

  /** The chart to draw. */
  chart(): Chart {
    const { given, smoothing } = this;
    const smooth = (line: Line): Line[] => (smoothing > 0 && worthSmoothing(line) ? [{ ...line, style: "faint" }, smoothed(line, smoothing)] : [line]);
    const axis = (direction: "x" | "y") => {
      const scale = this.scales[direction];
      return { ...given[direction], ...(scale && { scale }), ...(this.range && direction === "x" && { zero: false }) };
    };
    return { ...this.visible(given.lines.flatMap(smooth)), x: axis("x"), y: axis("y") };
  }

  private visible(lines: Line[]): Chart {
    const [from, to] = this.range ?? [-Infinity, Infinity];
    const within = (x: number | undefined) => x === undefined || (from <= x && x <= to);
    const { bands = [], rules = [] } = this.given;
    return {
      ...this.given,
      lines: lines.filter(({ name }) => !this.hidden.has(name)).map((line) => ({ ...line, points: line.points.filter(({ x }) => within(x)) })),
      rules: rules.filter(({ x }) => within(x)),
      bands: bands.filter((band) => (band.from ?? from) <= to && (band.to ?? to) >= from)
        .map((band) => ({ ...band, ...(band.from !== undefined && { from: Math.max(band.from, from) }), ...(band.to !== undefined && { to: Math.min(band.to, to) }) })),
    };
  }

  readonly toggle = (name: string, shown: boolean): void => {
    this.hidden[shown ? "delete" : "add"](name);
    this.note("hide", [...this.hidden]);
    this.changed();
  };

  /** Shows the stretch that holds these values of x, if there are two, or without any the whole chart. */
  zoom(xs: number[] | undefined): void {
    const sorted = [...new Set(xs)].sort((a, b) => a - b);
    if (!this.given.x.categories && (xs ? sorted.length > 1 : this.range)) {
      this.range = xs && [sorted[0] ?? 0, sorted.at(-1) ?? 0];
      this.zoomOut.hidden = !xs;
      this.note("zoom", this.range?.join("_") ?? "");
      this.changed();
    }
  }

  /** Keeps the half of the points around an x, or around the middle. */
  zoomIn(around?: number): void {
    const xs = [...new Set(xsOf(this.visible(this.given.lines)))].sort((a, b) => a - b);
    const kept = Math.ceil(xs.length / 2);
    const middle = around === undefined ? xs.length / 2 : xs.indexOf(around);
    const first = Math.min(Math.max(Math.round(middle - kept / 2), 0), xs.length - kept);
    this.zoom(xs.slice(first, first + kept));
  }

  tools(): HTMLElement {
    const { given } = this;
    const slider = el("input", { type: "range", min: "0", max: "0.99", step: "0.01", value: String(this.smoothing), oninput: () => {
      this.smoothing = slider.valueAsNumber;
      this.changed();
    }, onchange: () => { this.note("smooth", this.smoothing > 0 ? slider.value : ""); } });
    // Steps and runs are noisy readings of one thing. The sizes of a sweep are not.
    const isSequence = given.x.scale !== "auto" && given.x.unit !== "B";
    const zoomable = !given.x.categories && new Set(xsOf(given)).size > 4;
    return el("div", { className: "tools" },
      this.zoomOut,
      zoomable && el("button", { title: "Or drag across the chart, or press + on a point", onclick: () => { this.zoomIn(); } }, "Zoom in"),
      isSequence && given.lines.some(worthSmoothing) && el("label", {}, "Smooth", slider),
      this.scaleButton("x", xsOf(given)), this.scaleButton("y", ysOf(given)),
      downloadButton(given.title, () => rowsOf(this.visible(given.lines))));
  }

  private scaleButton(direction: "x" | "y", values: number[]): HTMLElement | false {
    const axis = this.given[direction];
    const usual = isLogarithmic(axis, values, direction) ? "log" : "linear";
    const [asked] = this.noted(direction);
    // Left to itself, a scale would change with the range and belie its button.
    if (canBeLogarithmic(axis, values)) {
      this.scales[direction] = asked === "log" || asked === "linear" ? asked : usual;
    }
    const button = el("button", { ariaPressed: String(this.scales[direction] === "log"), onclick: () => {
      const scale = (this.scales[direction] = this.scales[direction] === "log" ? "linear" : "log");
      button.ariaPressed = String(scale === "log");
      this.note(direction, scale === usual ? "" : scale);
      this.changed();
    } }, `Log ${direction}`);
    return canBeLogarithmic(axis, values) && button;
  }
}
