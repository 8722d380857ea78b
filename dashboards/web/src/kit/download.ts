// A figure's data, as a file for a spreadsheet or a notebook.
import type { Axis } from "./axis";
import { el } from "./dom";
import type { Chart } from "./figure";

type Cell = string | number | null | undefined;

/** Text that a spreadsheet would run as a formula gets an apostrophe, as in the CSV that internal/display writes. */
function written(cell: Cell): string {
  if (typeof cell !== "string") {
    return String(cell ?? "");
  }
  const text = /^\s*[=+\-@]/.test(cell) ? `'${cell}` : cell;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const slug = (title: string): string => title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(0, 80);

export function downloadButton(title: string, rows: () => Cell[][]): HTMLElement {
  const onclick = () => {
    // The mark at the start tells Excel that it is UTF-8.
    const file = new Blob(["\uFEFF", rows().map((row) => `${row.map(written).join(",")}\r\n`).join("")], { type: "text/csv" });
    const href = URL.createObjectURL(file);
    el("a", { href, download: `${slug(title)}.csv` }).click();
    setTimeout(() => { URL.revokeObjectURL(href); }, 60_000);
  };
  return el("button", { onclick, title: "Download the data, in base units" }, "CSV");
}

export const columnName = ({ label, unit }: Pick<Axis, "label" | "unit">): string => (unit ? `${label} (${unit})` : label);

export function rowsOf({ x: across, y: up, lines }: Chart): Cell[][] {
  const place = (x: number) => across.categories?.[x] ?? (across.scale === "time" ? new Date(1000 * x).toISOString() : x);
  const rows = lines.filter(({ style }) => style !== "guide").flatMap(({ name, points }) =>
    points.map(({ x, y, failure, label, note }) => [name, place(x), y, [failure, label, note].filter(Boolean).join(" · ")]));
  return [["series", columnName(across), columnName(up), "note"], ...rows];
}
