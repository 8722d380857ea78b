// A differential flame graph: a frame's width is its time on one side, and its colour is how that changed.
import { el, fill } from "../kit/dom";
import { count, signed } from "../kit/units";
import { matcher } from "../kit/match";
import { type Frame, growth, location, shortLocation, shortName, withGrowth } from "./profile";

/** What a frame's width stands for. "added" counts only the frames under it that grew. */
const views = { new: "after", old: "before", added: "added time" } as const;
type View = keyof typeof views;

interface Block {
  frame: Frame;
  label: string;
  parent: Block | undefined;
  children: Block[];
  width: Record<View, number>;
}

/** Narrower frames, as a share of the graph, appear on zooming in. */
const narrowest = 0.002;

const lettersAcross = 150;

/** So many frames that only call the next one share a row. */
const shortestFold = 3;

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

function labelOf(frame: Frame): string {
  if (frame.kind !== "line" || !frame.file || frame.library) {
    return shortName(frame.name) || "all";
  }
  return ["forward", "<module>"].includes(frame.name) ? shortLocation(frame) : `${shortLocation(frame)} ${frame.name}`;
}

function blockOf(frame: Frame, parent?: Block): Block {
  const block: Block = { frame, label: labelOf(frame), parent, children: [], width: { ...frame.seconds, added: 0 } };
  block.children = (frame.children ?? []).flatMap((child) => (child ? blockOf(child, block) : []));
  const own = growth(frame.seconds) - sum(block.children.map((child) => growth(child.frame.seconds)));
  block.width.added = Math.max(own, 0) + sum(block.children.map((child) => child.width.added));
  return block;
}

const withDescendants = (block: Block): Block[] => [block, ...block.children.flatMap(withDescendants)];

const ancestors = ({ parent }: Block): Block[] => (parent ? [...ancestors(parent), parent] : []);

function describe({ frame }: Block, unit: string): string {
  return [frame.name || "all", location(frame), withGrowth(frame.seconds, unit), frame.touched && "changed"].filter(Boolean).join(" · ");
}

let graphs = 0;

class FlameGraph {
  readonly element: HTMLElement;
  private readonly all: Block[];
  private readonly largestChange: number;
  private readonly boxes = new Map<Block, HTMLElement>();
  private view: View = "new";
  private zoomed: Block;
  private current: Block;
  private matches = new Set<Block>();

  private readonly canvas = el("div");
  private readonly readout = el("output");
  private readonly search = el("input", { type: "search", placeholder: "Search frames", ariaLabel: "Search frames. Enter zooms to the next match.", autocomplete: "off" });
  private readonly reset = el("button", { className: "button", onclick: () => { this.zoom(this.root); this.frames.focus(); } }, "Zoom out");
  private readonly frames = el("div", {
    className: "frames", tabIndex: 0, role: "application",
    ariaLabel: "Flame graph. The arrow keys move between frames, Enter zooms in, Escape zooms out, and / searches.",
    onkeydown: (event) => { this.press(event); },
    onmouseleave: () => { this.sumUp(); },
  }, this.canvas);

  constructor(private readonly root: Block, private readonly unit: string, each: string) {
    this.zoomed = this.current = root;
    this.all = withDescendants(root);
    this.largestChange = Math.max(...this.all.map(({ frame }) => Math.abs(growth(frame.seconds)))) || 1;
    this.search.oninput = () => { this.find(); };
    this.search.onkeydown = ({ key }) => { if (key === "Enter") this.nextMatch(); };
    const name = `flame-${++graphs}`;
    const choices = (Object.keys(views) as View[]).map((view) =>
      el("label", {}, el("input", { type: "radio", name, value: view, checked: view === this.view, onchange: () => { this.view = view; this.zoom(this.zoomed); } }), views[view]));
    this.element = el("section", { className: "flame" },
      el("header", {},
        el("h3", {}, "Flame graph ", el("small", {}, `profiled time ${each}: `, el("span", { className: "grew" }, "grew"), ", ", el("span", { className: "shrank" }, "shrank"))),
        this.reset, el("div", { role: "radiogroup", ariaLabel: "What the width shows" }, ...choices), this.search),
      this.frames, this.readout);
    this.zoom(root);
    this.sumUp();
  }

  /** Gives a block the full width, or else its nearest ancestor that has any in this view. */
  private zoom(block: Block): void {
    if (block.parent && !(block.width[this.view] > 0)) {
      this.zoom(block.parent);
      return;
    }
    this.zoomed = block;
    this.reset.hidden = block === this.root;
    this.draw();
    this.select(block);
    this.frames.scrollTop = (this.boxes.get(block)?.offsetTop ?? 0) - this.frames.clientHeight / 3;
  }

  private draw(): void {
    this.boxes.clear();
    const outer = ancestors(this.zoomed);
    outer.forEach((block, depth) => { this.box(block, depth, 0, 1).classList.add("outer"); });
    let rows = 0;
    const share = (block: Block) => block.width[this.view] / this.zoomed.width[this.view];
    const place = (block: Block, depth: number, left: number, width: number) => {
      const folded = block === this.zoomed ? [] : this.passedThrough(block);
      const skipped = folded.length >= shortestFold ? folded.length : 0;
      block = folded[skipped - 1] ?? block;
      this.box(block, depth, left, width).prepend(skipped > 0 && width > 0.1 ? `${skipped} callers › ` : "");
      rows = Math.max(rows, depth + 1);
      for (const child of block.children.filter((child) => share(child) >= narrowest)) {
        place(child, depth + 1, left, share(child));
        left += share(child);
      }
    };
    place(this.zoomed, outer.length, 0, 1);
    this.canvas.style.setProperty("--rows", String(rows));
    fill(this.canvas, ...this.boxes.values());
  }

  /** The chain of frames under a block that each take all of their caller's time, as in a launcher. */
  private passedThrough(block: Block): Block[] {
    const telling = block.frame.touched === true || this.matches.has(block) || !["function", "line"].includes(block.frame.kind);
    const next = block.children.find((child) => child.width[this.view] >= 0.99 * block.width[this.view]);
    return next && !telling ? [next, ...this.passedThrough(next)] : [];
  }

  private box(block: Block, depth: number, left: number, width: number): HTMLElement {
    const added = growth(block.frame.seconds);
    const weight = Math.abs(added) / this.largestChange;
    // New work is darker than its callers, which only grew by it. A small frame stays pale, since noise can double it.
    const strength = Math.min(1, 10 * weight) * (Math.abs(added) / Math.max(block.width.old, block.width.new) || 0) ** 1.5;
    // Half a number would mislead.
    const hasRoom = width * lettersAcross > block.label.length + 10;
    const box = el("div", {
      className: "frame",
      onclick: () => { this.zoom(block); },
      onmouseenter: () => { this.readout.textContent = describe(block, this.unit); },
    }, width > 0.02 && block.label, hasRoom && weight > 0.05 && ` ${signed(added, this.unit)}`);
    box.classList.toggle("touched", block.frame.touched === true);
    box.classList.toggle("match", this.matches.has(block));
    for (const [name, value] of Object.entries({ depth, left, width, strength, hue: added > 0 ? "var(--bad)" : "var(--accent)" })) {
      box.style.setProperty(`--${name}`, String(value));
    }
    this.boxes.set(block, box);
    return box;
  }

  private select(block: Block): void {
    this.boxes.get(this.current)?.classList.remove("current");
    this.boxes.get(block)?.classList.add("current");
    this.current = block;
    this.readout.textContent = describe(block, this.unit);
  }

  private press(event: KeyboardEvent): void {
    const { current } = this;
    const above = (block: Block) => ancestors(block).filter((outer) => this.boxes.has(outer));
    const drawn = [...this.boxes.keys()];
    const row = drawn.filter((block) => above(block).length === above(current).length);
    const move = (block: Block | undefined) => () => {
      this.select(block ?? current);
      this.boxes.get(this.current)?.scrollIntoView({ block: "nearest" });
    };
    const actions: Record<string, () => void> = {
      ArrowLeft: move(row[row.indexOf(current) - 1]),
      ArrowRight: move(row[row.indexOf(current) + 1]),
      ArrowUp: move(above(current).at(-1)),
      ArrowDown: move(mostGrown(drawn.filter((block) => above(block).at(-1) === current))[0]),
      Enter: () => { this.zoom(current); },
      Escape: () => { this.zoom(this.root); },
      "/": () => { this.search.focus(); },
    };
    if (event.key in actions && !event.altKey && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      actions[event.key]?.();
    }
  }

  private find(): void {
    const [searching, matches] = [this.search.value.trim() !== "", matcher(this.search.value)];
    this.matches = new Set(searching ? this.all.filter(({ frame }) => matches(`${frame.name}\n${location(frame)}`)) : []);
    this.frames.classList.toggle("searching", searching);
    this.draw();
    this.sumUp();
  }

  /** A frame that only the other side has is shown in that side's view. */
  private nextMatch(): void {
    const matches = mostGrown([...this.matches]);
    const next = matches[(matches.indexOf(this.zoomed) + 1) % matches.length];
    if (next && !(next.width[this.view] > 0)) {
      this.element.querySelector<HTMLElement>(`[value=${next.width.new > 0 ? "new" : "old"}]`)?.click();
    }
    if (next) {
      this.zoom(next);
    }
  }

  /** A match inside another is not counted twice. */
  private sumUp(): void {
    if (!this.frames.classList.contains("searching")) {
      fill(this.readout, el("span", { className: "muted" }, "Click a frame to zoom, or use the arrow keys, Enter and Escape. Lines in bold were changed."));
      return;
    }
    const outermost = [...this.matches].filter((block) => !ancestors(block).some((outer) => this.matches.has(outer))).map(({ frame }) => frame.seconds);
    const seconds = { old: sum(outermost.map((pair) => pair.old)), new: sum(outermost.map((pair) => pair.new)) };
    this.readout.textContent = outermost.length === 0 ? "No frame matches." : `${count(this.matches.size, "match", "matches")}: ${withGrowth(seconds, this.unit)}`;
  }
}

const mostGrown = (blocks: Block[]) => blocks.sort((a, b) => growth(b.frame.seconds) - growth(a.frame.seconds));

/** `each` says what the times are for, such as "per step". */
export function flameGraph(root: Frame, unit: string, each: string): HTMLElement {
  return new FlameGraph(blockOf(root), unit, each).element;
}
