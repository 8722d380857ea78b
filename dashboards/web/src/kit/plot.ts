import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import type { Adjustments } from "./adjust";
import { fit, type Scale } from "./axis";
import { color, el } from "./dom";
import { type Area, drawBackground, drawLabels, drawShapes, font, type Spot } from "./drawing";
import { type Chart, xsOf, ysOf } from "./figure";
import { lookOf } from "./looks";
import { thinned } from "./thin";

const letterWidth = 6.6;
const leastDrag = 8;
const longest = (labels: Iterable<string>) => Math.max(1, ...Array.from(labels, (label) => label.length));

/** A chart on a canvas, whose points can be read with the pointer or the arrow keys, and which zooms in on what is dragged across. */
export class Plot {
  private readonly plot: uPlot;
  private readonly x: Scale;
  private readonly y: Scale;
  private readonly ring = el("div", { className: "ring", hidden: true });
  private readonly selection = el("div", { className: "selection", hidden: true });
  private readonly chart: Chart;
  private readonly listeners = new AbortController();
  /** By line. */
  private spots: Spot[][] = [];
  private current: Spot | undefined;
  /** Where the mouse was pressed, from the left of the plotting area. */
  private dragStart: number | undefined;

  constructor(
    private readonly frame: HTMLElement,
    private readonly readout: HTMLElement,
    private readonly adjustments: Adjustments,
  ) {
    const whole = adjustments.chart();
    this.x = fit(whole.x, xsOf(whole), "x");
    this.y = fit(whole.y, ysOf(whole), "y");
    const chart = (this.chart = { ...whole, lines: whole.lines.map((line) => thinned(line, this.x, this.y)) });
    if (chart.lines.some(({ points }) => points.some(({ failure }) => failure))) {
      this.y.range[1] += 0.1 * (this.y.range[1] - this.y.range[0]); // a lane for the failures
    }
    const data = chart.lines.map((line) => [line.points.map(({ x }) => this.x.place(x)), line.points.map(({ y }) => (y === null ? null : this.y.place(y)))]);
    // uPlot's types do not describe the data of its second mode, in which each line has its own x values.
    this.plot = new uPlot(this.options(), [null, ...(data.length > 0 ? data : [[[], []]])] as unknown as uPlot.AlignedData, frame);
    this.plot.over.append(this.ring, this.selection);

    const { signal } = this.listeners;
    frame.addEventListener("pointermove", this.point, { signal });
    frame.addEventListener("pointerdown", this.point, { signal });
    frame.addEventListener("pointerleave", ({ pointerType }) => { if (pointerType === "mouse") this.show(undefined); }, { signal });
    frame.addEventListener("pointerdown", this.startDrag, { signal });
    frame.addEventListener("pointermove", this.drag, { signal });
    frame.addEventListener("pointerup", this.endDrag, { signal });
    frame.addEventListener("click", this.follow, { signal });
    frame.addEventListener("dblclick", () => { adjustments.zoom(undefined); }, { signal });
    frame.addEventListener("keydown", this.step, { signal });
  }

  /** An observer also reports the size that a chart starts with, which must not clear the point being read. */
  resize(): void {
    const { width, height } = this.size();
    if (width !== this.plot.width || height !== this.plot.height) {
      this.refresh();
    }
  }

  /** Follows a change of size or of colour scheme. */
  refresh(): void {
    this.show(undefined);
    this.plot.setSize(this.size());
  }

  destroy(): void {
    this.show(undefined);
    this.listeners.abort();
    this.plot.destroy();
  }

  private size() {
    return { width: this.frame.clientWidth, height: this.frame.clientHeight };
  }

  private options(): uPlot.Options {
    const axis = (scale: Scale, ticks: () => Map<number, string>): uPlot.Axis => ({
      font, labelFont: font, label: scale.title, labelSize: 20, space: 1, stroke: () => color("muted"),
      ticks: { show: false }, grid: { stroke: () => color("grid"), width: 1 },
      splits: () => [...ticks().keys()], values: () => [...ticks().values()],
    });
    // A title that is too long to stand upright keeps its unit; the chart's own has the rest.
    const upright = letterWidth * this.y.title.length > this.frame.clientHeight - 35 ? this.y.title.replace(/^.*\((.+)\)$/, "$1") : this.y.title;
    const across = () => this.x.ticks(Math.max(2, Math.floor((this.frame.clientWidth - 80) / (22 + letterWidth * longest([...this.x.ticks(8).values(), ...this.x.ticks(14).values()])))));
    const down = () => this.y.ticks(Math.max(4, Math.floor(this.frame.clientHeight / 34)));
    const series = this.chart.lines.map((line, position): uPlot.Series => {
      const { tone, dash, joined } = lookOf(line, position);
      return {
        facets: [{ scale: "x", auto: false }, { scale: "y", auto: false }],
        stroke: () => color(tone), alpha: line.style === "faint" ? 0.25 : 1, width: line.points.length > 300 ? 1 : 1.7, dash: dash.map((length) => length * uPlot.pxRatio), pxAlign: 0,
        paths: (joined && line.points.length > 1 ? uPlot.paths.linear?.() : undefined) ?? (() => null),
      };
    });
    return {
      // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- uPlot.Mode exists only in its types
      mode: 2,
      ...this.size(), padding: [8, 24, 0, 0], legend: { show: false }, cursor: { show: false },
      scales: { x: { time: false, auto: false, range: this.x.range }, y: { auto: false, range: this.y.range } },
      axes: [{ ...axis(this.x, across), size: 22 }, { ...axis(this.y, down), label: upright, size: () => 14 + 1.1 * letterWidth * longest(down().values()) }],
      // uPlot needs a line, also when all are hidden.
      series: [{}, ...(series.length > 0 ? series : [{ paths: () => null }])],
      hooks: {
        drawAxes: [(plot) => { this.paint(plot, (pen, area) => { drawBackground(pen, area, this.chart); }); }],
        draw: [(plot) => { this.paint(plot, this.drawPoints); }],
      },
    };
  }

  private paint(plot: uPlot, draw: (pen: CanvasRenderingContext2D, area: Area) => void): void {
    const { ctx, bbox } = plot;
    ctx.save();
    ctx.translate(bbox.left, bbox.top);
    ctx.scale(uPlot.pxRatio, uPlot.pxRatio);
    draw(ctx, {
      width: bbox.width / uPlot.pxRatio, height: bbox.height / uPlot.pxRatio,
      x: (value) => plot.valToPos(this.x.place(value), "x"), y: (value) => plot.valToPos(this.y.place(value), "y"),
    });
    ctx.restore();
  }

  private readonly drawPoints = (pen: CanvasRenderingContext2D, area: Area): void => {
    // Failures at one x stand side by side.
    const failures = new Map<number, number>();
    const failureAt = (x: number) => {
      const before = failures.get(x) ?? 0;
      failures.set(x, before + 1);
      return { left: area.x(x) - 10 * (before % 4), top: 6 + 10 * Math.floor(before / 4) };
    };
    this.spots = this.chart.lines.map((line, position) => {
      const look = lookOf(line, position);
      return line.points
        .filter(({ y, failure }) => look.shape && (y !== null || failure))
        .map((point) => ({ line, look, point, ...(point.y === null ? failureAt(point.x) : { left: area.x(point.x), top: area.y(point.y) }) }));
    }).filter((spots) => spots.length > 0);
    for (const spots of this.spots) {
      drawShapes(pen, area, spots);
    }
    drawLabels(pen, area, this.spots.flat());
  };

  private show(spot: Spot | undefined): void {
    this.current = spot;
    this.ring.hidden = !spot;
    this.frame.classList.toggle("leads", Boolean(spot?.point.href));
    // Only the chart that has the focus speaks to a screen reader.
    this.readout.ariaLive = document.activeElement === this.frame ? "polite" : "off";
    this.readout.textContent = spot ? this.describe(spot) : "";
    this.ring.style.translate = `${spot?.left ?? 0}px ${spot?.top ?? 0}px`;
  }

  private describe({ line, point }: Spot): string {
    const { label, unit, scale, categories } = this.chart.x;
    const where = (unit || categories || scale === "time" ? "" : `${label} `) + this.x.describe(point.x);
    const raw = point.raw !== undefined && `smoothed from ${this.y.describe(point.raw)}`;
    return [point.y === null ? point.failure : this.y.describe(point.y), where, line.name, point.label, raw, point.note].filter(Boolean).join(" · ");
  }

  private readonly point = ({ clientX, clientY }: PointerEvent): void => {
    const { left, top } = this.plot.over.getBoundingClientRect();
    const distance = (spot: Spot) => Math.hypot(left + spot.left - clientX, (top + spot.top - clientY) / 2);
    const spot = nearest(this.spots.flat(), distance);
    this.show(spot && distance(spot) < 60 ? spot : undefined);
  };

  private across({ clientX }: PointerEvent): number {
    const { left, width } = this.plot.over.getBoundingClientRect();
    return Math.min(Math.max(clientX - left, 0), width);
  }

  private readonly startDrag = (event: PointerEvent): void => {
    if (event.pointerType !== "touch" && event.button === 0 && !this.chart.x.categories) {
      this.dragStart = this.across(event);
      this.frame.setPointerCapture(event.pointerId);
    }
  };

  private readonly drag = (event: PointerEvent): void => {
    const [now, start = now] = [this.across(event), this.dragStart];
    this.selection.hidden = Math.abs(now - start) < leastDrag;
    Object.assign(this.selection.style, { left: `${Math.min(now, start)}px`, width: `${Math.abs(now - start)}px` });
  };

  private readonly endDrag = (event: PointerEvent): void => {
    const [now, start = now] = [this.across(event), this.dragStart];
    [this.dragStart, this.selection.hidden] = [undefined, true];
    if (Math.abs(now - start) >= leastDrag) {
      this.show(undefined); // so that the click which ends a drag leads nowhere
      this.adjustments.zoom(this.spots.flat().filter(({ left }) => Math.min(now, start) <= left && left <= Math.max(now, start)).map(({ point }) => point.x));
    }
  };

  private readonly follow = (event: Event): void => {
    // A finger has no other way to read a point, so it only reads.
    if (this.current?.point.href && !(event instanceof PointerEvent && event.pointerType === "touch")) {
      location.assign(this.current.point.href);
    }
  };

  private readonly step = (event: KeyboardEvent): void => {
    const { current, spots } = this;
    const row = Math.max(0, spots.findIndex(([first]) => first?.line === current?.line));
    const line = spots[row] ?? [];
    const at = current ? line.indexOf(current) : undefined;
    const other = (by: number) => nearest(spots.at((row + by) % spots.length) ?? [], ({ left }) => Math.abs(left - (current?.left ?? 0)));
    const moves = new Map([
      ["ArrowLeft", () => line[(at ?? line.length) - 1]], ["ArrowRight", () => line[(at ?? -1) + 1]],
      ["Home", () => line[0]], ["End", () => line.at(-1)], ["ArrowUp", () => other(-1)], ["ArrowDown", () => other(1)],
    ]);
    const move = moves.get(event.key);
    if (move && !event.altKey && !event.metaKey) {
      event.preventDefault();
      this.show(move() ?? current);
    } else if (event.key === "Enter") {
      this.follow(event);
    } else if (event.key === "+" && !event.ctrlKey && !event.metaKey) {
      this.adjustments.zoomIn(current?.point.x);
    } else if (event.key === "Escape") {
      this.adjustments.zoom(undefined);
    }
  };
}

function nearest(spots: Spot[], distance: (spot: Spot) => number): Spot | undefined {
  return spots.reduce<Spot | undefined>((best, spot) => (best && distance(best) <= distance(spot) ? best : spot), undefined);
}
