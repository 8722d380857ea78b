import { el } from "./dom";
import type { Chart } from "./figure";
import { legend } from "./looks";
import { Plot } from "./plot";
import { format } from "./units";

export type { Axis } from "./axis";
export type { Band, Chart, Line, Point, Rule } from "./figure";

// Only the charts on or near the screen have a canvas. Thousands at once would take gigabytes.
const waiting = new WeakMap<Element, () => Plot>();
const drawn = new Map<Element, Plot>();

const resizes = new ResizeObserver((entries) => {
  entries.forEach(({ target }) => drawn.get(target)?.resize());
});

const visibility = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      const draw = waiting.get(target);
      if (!isIntersecting) {
        drawn.get(target)?.destroy();
        drawn.delete(target);
        resizes.unobserve(target);
      } else if (draw && !drawn.has(target)) {
        drawn.set(target, draw());
        resizes.observe(target);
      }
    }
  },
  { rootMargin: "900px 0px" },
);

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  drawn.forEach((plot) => { plot.refresh(); });
});

function caption(title: string, note: string | undefined): HTMLElement {
  return el("figcaption", {}, el("b", {}, title), note && el("small", {}, note));
}

/** Beyond this, the range of an axis would overflow. */
const drawable = (value: number | null) => value === null || Math.abs(value) < 1e100;

/** A figure of lines or dots, with its axes, its key and a readout. */
export function chart(given: Chart): HTMLElement {
  const spec = { ...given, lines: given.lines.map((line) => ({ ...line, points: line.points.filter(({ x, y }) => drawable(x) && drawable(y)) })) };
  const figure = el("figure", { className: "chart" }, caption(spec.title, spec.note));
  if (spec.lines.every(({ points }) => points.length === 0)) {
    figure.append(el("p", { className: "muted" }, "There are no values to draw."));
    return figure;
  }
  const frame = el("div", { className: "canvas", tabIndex: 0, role: "application", ariaLabel: `${spec.title}. The arrow keys step through the points and the lines.` });
  const readout = el("output");
  figure.append(frame, legend(spec), readout);
  waiting.set(frame, () => new Plot(frame, readout, spec));
  visibility.observe(frame);
  return figure;
}

interface Bar {
  name: string;
  value: number | null;
  /** Shown where there is no value. */
  failure?: string | undefined;
}

/** A figure of horizontal bars from zero, each with its name and its value. */
export function bars(title: string, unit: string, list: Bar[], note?: string): HTMLElement {
  const most = Math.max(...list.map(({ value }) => Math.abs(value ?? 0))) || 1;
  const rows = list.flatMap(({ name, value, failure }) => {
    const bar = el("i");
    bar.style.setProperty("--share", String(Math.abs(value ?? 0) / most));
    const figure = value === null ? el("span", { className: "failure" }, failure ?? "no value") : el("span", {}, format(value, unit));
    return [el("dt", {}, name), el("dd", {}, value !== null && bar, figure)];
  });
  return el("figure", { className: "chart" }, caption(title, note), el("dl", { className: "bars" }, ...rows));
}
