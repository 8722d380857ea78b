// Lines differ in shape and dashes as well as in colour.
import type { Adjustments } from "./adjust";
import { el } from "./dom";
import type { Chart, Line } from "./figure";

/** SVG paths about the origin, some four pixels in reach. */
const shapes = [
  "M-3.4 0a3.4 3.4 0 1 0 6.8 0a3.4 3.4 0 1 0-6.8 0",
  "M0-4.6L4.6 0L0 4.6L-4.6 0Z",
  "M-3.2-3.2H3.2V3.2H-3.2Z",
  "M0-4.4L4.4 3.4H-4.4Z",
  "M0 4.4L4.4-3.4H-4.4Z",
  "M-1.4-4.4h2.8v3h3v2.8h-3v3h-2.8v-3h-3v-2.8h3Z",
  "M4.4 0L-3.4 4.4V-4.4Z",
];
const dashes = [[], [7, 3], [2, 3], [9, 3, 2, 3], [13, 4]];
const colours = 8;

export const cross = "M-4-4L4 4M4-4L-4 4";
export const ruleDash = [5, 4];

export interface Look {
  /** The name of a colour of the style sheet. */
  tone: string;
  shape: string | undefined;
  dash: number[];
  joined: boolean;
}

export const toneOf = (look: number): string => `series-${look % colours}`;

export function lookOf(line: Line, position: number): Look {
  const n = line.look ?? position;
  if (line.style === "guide") {
    return { tone: line.tone ?? "muted", shape: undefined, dash: ruleDash, joined: true };
  }
  const tone = line.tone ?? toneOf(n);
  if (line.style === "faint") {
    return { tone, shape: undefined, dash: [], joined: true };
  }
  return {
    tone,
    shape: shapes[n % shapes.length],
    dash: dashes[n % dashes.length] ?? [],
    joined: (line.style ?? "line") === "line",
  };
}

function swatch(tone: string, ...paths: Record<string, string>[]): SVGElement {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "-14 -6 28 12");
  svg.style.color = `var(--${tone})`;
  for (const attributes of paths) {
    const path = svg.appendChild(document.createElementNS(namespace, "path"));
    for (const [name, value] of Object.entries(attributes)) {
      path.setAttribute(name, value);
    }
  }
  return svg;
}

const stroked = (d: string, dash: number[] = []) => ({ d, fill: "none", stroke: "currentColor", "stroke-width": "1.6", "stroke-dasharray": dash.join(" ") });
const filled = (d: string) => ({ d, fill: "currentColor" });

/** Where there are several lines, the key of each hides and shows it. */
export function legend({ lines, bands = [], rules = [] }: Chart, { hidden, toggle }: Adjustments): HTMLElement {
  const keys = new Map<string, SVGElement>();
  lines.forEach((line, position) => {
    const { tone, shape, dash, joined } = lookOf(line, position);
    keys.set(line.name, swatch(tone, ...(joined ? [stroked("M-14 0H14", dash)] : []), ...(shape ? [filled(shape)] : [])));
  });
  bands.forEach(({ name }) => keys.set(name, swatch("band", filled("M-12-6H12V6H-12Z"))));
  rules.forEach(({ name, x, tone = "muted" }) => keys.set(name, swatch(tone, x === undefined ? stroked("M-14 0H14", ruleDash) : stroked("M0-6V6", [3, 2]))));
  const failures = new Set(lines.flatMap(({ points }) => points.flatMap(({ failure }) => failure ?? [])));
  keys.set([...failures].join(", "), swatch("text", stroked(cross)));
  keys.delete("");
  const switchable = new Set(lines.length > 1 ? lines.map(({ name }) => name) : []);
  const key = (name: string, picture: SVGElement) => {
    const button = el("button", { ariaPressed: String(!hidden.has(name)), title: "Hide or show this line", onclick: () => {
      button.ariaPressed = String(button.ariaPressed !== "true");
      toggle(name, button.ariaPressed === "true");
    } }, picture, name);
    return button;
  };
  return el("ul", { className: "legend" }, ...[...keys].map(([name, picture]) => el("li", {}, switchable.has(name) ? key(name, picture) : el("span", {}, picture, name))));
}
