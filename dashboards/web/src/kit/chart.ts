import { Adjustments } from "./adjust";
import { type Child, el } from "./dom";
import { columnName, downloadButton } from "./download";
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

function draw(frame: Element): void {
  const plot = drawn.has(frame) ? undefined : waiting.get(frame)?.();
  if (plot) {
    drawn.set(frame, plot);
    resizes.observe(frame);
  }
}

function erase(frame: Element): void {
  drawn.get(frame)?.destroy();
  drawn.delete(frame);
  resizes.unobserve(frame);
}

const page = document.documentElement.classList;

const visibility = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) {
        draw(target);
      } else if (!page.contains("printing")) {
        erase(target);
      }
    }
  },
  { rootMargin: "900px 0px" },
);

const refresh = () => { drawn.forEach((plot) => { plot.refresh(); }); };
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", refresh);

const mostPrinted = 200;

// No script runs once a page is laid out for paper, so the class gives it that width and those colours beforehand.
addEventListener("beforeprint", () => {
  page.add("printing");
  refresh();
  [...document.querySelectorAll(".canvas")].filter((frame) => frame.clientWidth > 0).slice(0, mostPrinted).forEach(draw);
});
addEventListener("afterprint", () => {
  page.remove("printing");
  refresh();
  for (const frame of drawn.keys()) {
    visibility.unobserve(frame);
    visibility.observe(frame); // which reports at once whether it is in sight
  }
});

function caption(title: string, note: string | undefined): HTMLElement {
  return el("figcaption", {}, el("b", {}, title), note && el("small", {}, note));
}

const footnote = (missing: string | undefined): Child => missing && el("p", { className: "missing" }, missing);

/** Beyond this, the range of an axis would overflow. */
const drawable = (value: number | null) => value === null || Math.abs(value) < 1e100;

/** A figure of lines or dots, with its axes, its key, a readout and its tools. */
export function chart(given: Chart): HTMLElement {
  const spec = { ...given, lines: given.lines.map((line) => ({ ...line, points: line.points.filter(({ x, y }) => drawable(x) && drawable(y)) })) };
  const figure = el("figure", { className: "chart" }, caption(spec.title, spec.note));
  if (spec.lines.every(({ points }) => points.length === 0)) {
    figure.append(el("p", { className: "muted" }, "There are no values to draw. ", spec.missing));
    return figure;
  }
  const frame = el("div", { className: "canvas", tabIndex: 0, role: "application", ariaLabel: `${spec.title}. The arrow keys step through the points and the lines.` });
  const readout = el("output");
  const adjustments = new Adjustments(spec, () => {
    erase(frame);
    draw(frame);
  });
  figure.append(frame, legend(spec, adjustments), el("div", { className: "foot" }, footnote(spec.missing), readout, adjustments.tools()));
  waiting.set(frame, () => new Plot(frame, readout, adjustments));
  visibility.observe(frame);
  return figure;
}

interface Bar {
  name: string;
  value: number | null;
  /** Shown in place of the value. */
  text?: string;
  /** Shown where there is no value. */
  failure?: string | undefined;
  /** A colour of the style sheet. Default: "accent". */
  tone?: string | undefined;
}

/** A figure of horizontal bars from zero, each with its name and its value. It draws only the first few, and its download has all. */
export function bars({ title, unit, list, room, note, missing }: { title: string; unit: string; list: Bar[]; room: number; note: string; missing?: string }): HTMLElement {
  const most = Math.max(...list.slice(0, room).map(({ value }) => Math.abs(value ?? 0))) || 1;
  const rows = list.slice(0, room).flatMap(({ name, value, text, failure, tone = "accent" }) => {
    const bar = el("i");
    bar.style.setProperty("--share", String(Math.abs(value ?? 0) / most));
    bar.style.background = `var(--${tone})`;
    const figure = value === null ? el("span", { className: "failure" }, failure ?? "no value") : el("span", {}, text ?? format(value, unit));
    return [el("dt", { title: name }, name), el("dd", {}, value !== null && bar, figure)];
  });
  const data = () => [["series", columnName({ label: title, unit }), "note"], ...list.map(({ name, value, failure }) => [name, value, failure])];
  return el("figure", { className: "chart" }, caption(title, note), el("dl", { className: "bars" }, ...rows),
    el("div", { className: "foot" }, footnote(missing), el("div", { className: "tools" }, downloadButton(title, data))));
}
