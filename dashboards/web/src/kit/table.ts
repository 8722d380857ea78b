import { type Child, collator, el } from "./dom";
import { count } from "./units";

export interface Column<Row> {
  name: string;
  cell(row: Row): Child;
  /** What the column sorts by. Rows with null go last either way. */
  key?(row: Row): number | string | null;
  /** "number" aligns right; "wide" is left out on a narrow screen. */
  className?: string;
}

interface TableOptions {
  /** The name of the column to sort by, after "-" to descend. */
  order?: string | undefined;
  onSort?(order: string): void;
}

const page = 100;

/** A table that sorts, and shows a hundred rows at first. */
export function table<Row>(label: string, columns: Column<Row>[], given: Row[], options: TableOptions = {}): HTMLElement {
  let { order = "" } = options;
  let rows = given;
  const body = el("tbody");
  const more = el("button", { className: "button", onclick: () => {
    extend(Math.max(page, body.rows.length));
    body.classList.add("extended");
  } });
  const headings = columns.map((column) => {
    const onclick = () => {
      order = order === column.name ? `-${column.name}` : column.name;
      options.onSort?.(order);
      fill();
    };
    return el("th", { className: column.className ?? "", scope: "col" }, column.key ? el("button", { onclick }, column.name) : column.name);
  });

  function extend(by: number): void {
    const cells = (row: Row) => columns.map((column) => el("td", { className: column.className ?? "" }, column.cell(row)));
    body.append(...rows.slice(body.rows.length, body.rows.length + by).map((row) => el("tr", {}, ...cells(row))));
    more.hidden = body.rows.length >= rows.length;
    more.textContent = `Show more of the other ${count(rows.length - body.rows.length, "row")}`;
  }

  function fill(): void {
    const sign = columns.some(({ name }) => name === order) ? 1 : -1;
    const sorted = columns.find(({ name }) => (sign > 0 ? name : `-${name}`) === order);
    headings.forEach((heading, i) => {
      heading.ariaSort = columns[i] === sorted ? (sign > 0 ? "ascending" : "descending") : null;
    });
    const keyed = given.map((row) => ({ row, key: sorted?.key?.(row) ?? null }));
    keyed.sort((a, b) => (a.key === null || b.key === null ? Number(a.key === null) - Number(b.key === null) : sign * compare(a.key, b.key)));
    rows = keyed.map(({ row }) => row);
    body.replaceChildren();
    extend(page);
  }

  fill();
  const sheet = el("table", { className: "sheet", ariaLabel: label }, el("thead", {}, el("tr", {}, ...headings)), body);
  return el("div", { className: "card scrolls" }, sheet, more);
}

function compare(a: number | string, b: number | string): number {
  return typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b));
}

/** Names and their values, such as settings. */
export function facts(pairs: Iterable<readonly [string, Child]>): HTMLElement {
  return el("dl", { className: "facts" }, ...[...pairs].flatMap(([name, value]) => (value ? [el("dt", {}, name), el("dd", {}, value)] : [])));
}

export interface Tile {
  name: string;
  figure: string;
  /** The case that the figure is of. */
  of: string;
  statistic: string;
  more?: Child;
}

/** A row of headline figures, if there are any. */
export function tiles(list: Tile[]): Child {
  const tile = ({ name, figure, of, statistic, more }: Tile) =>
    el("li", { className: "card" }, el("span", {}, name), el("b", {}, figure), el("small", { className: "of", title: of }, of), el("small", {}, statistic), more);
  return list.length > 0 && el("ul", { className: "tiles" }, ...list.map(tile));
}
