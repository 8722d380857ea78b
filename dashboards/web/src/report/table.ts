import { collator, el, find } from "../kit/dom";

/** A series: its row, and the row of details beneath. */
interface Entry {
  body: HTMLTableSectionElement;
  /** Its place in the order of the page, which is worst first. */
  rank: number;
  key: string;
  metric: string;
  /** Percent worse than the baseline, or NaN. */
  worse: number;
  searchable: string;
}

type Order = (a: Entry, b: Entry) => number;

const orders: Record<string, Order> = {
  rank: (a, b) => a.rank - b.rank,
  name: (a, b) => collator.compare(a.key, b.key),
  metric: (a, b) => collator.compare(a.metric, b.metric),
  worse: (a, b) => b.worse - a.worse,
};

/** Makes the table's series open, filter and sort. A series' details are made when it first opens. */
export function enhanceTable(table: HTMLTableElement, filters: HTMLElement, details: (rank: number) => Node): void {
  const entries = Array.from(table.tBodies, readEntry);
  const toggle = (row: Element) => {
    const entry = entries.find(({ body }) => body === row.parentElement);
    const made = row.nextElementSibling as HTMLElement | null;
    const beneath = made ?? el("tr", { hidden: true }, el("td", { colSpan: 6 }, entry && details(entry.rank)));
    beneath.hidden = !beneath.hidden;
    row.after(beneath);
    find(row, "button", HTMLButtonElement).ariaExpanded = String(!beneath.hidden);
  };
  table.querySelectorAll(".row:has([aria-expanded=true])").forEach(toggle);
  table.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element)) {
      return;
    }
    const heading = target.closest<HTMLElement>("th[data-order]");
    const row = target.closest("tr.row");
    if (heading) {
      sort(table, entries, heading);
    } else if (row && (target.closest("button") || getSelection()?.type !== "Range")) {
      toggle(row);
    }
  });
  filters.addEventListener("input", () => {
    filter(entries, filters);
  });
  filters.hidden = false;
  filter(entries, filters);
}

function readEntry(body: HTMLTableSectionElement, rank: number): Entry {
  const key = body.dataset.key ?? "";
  const metric = find(body, ".metric", HTMLElement).textContent;
  const words = [key, metric, body.dataset.status, ...[".label", ".name"].map((cell) => find(body, cell, HTMLElement).textContent)];
  return { body, rank, key, metric, worse: parseFloat(body.dataset.worse ?? ""), searchable: words.join(" ").toLowerCase() };
}

function filter(entries: Entry[], filters: HTMLElement): void {
  const words = find(filters, "[type=search]", HTMLInputElement).value.toLowerCase().split(/\s+/);
  const status = find(filters, ":checked", HTMLInputElement).value;
  let shown = 0;
  for (const { body, searchable } of entries) {
    const matches = (status === "" || body.dataset.status === status) && words.every((word) => searchable.includes(word));
    body.hidden = !matches;
    shown += Number(matches);
  }
  find(filters, "output", HTMLElement).textContent = `${shown.toLocaleString("en")} of ${entries.length.toLocaleString("en")} series`;
  find(document, "#no-match", HTMLElement).hidden = shown > 0;
}

function sort(table: HTMLTableElement, entries: Entry[], heading: HTMLElement): void {
  const order = orders[heading.dataset.order ?? ""];
  if (!order) {
    return;
  }
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.ariaSort = sign > 0 ? "ascending" : "descending";

  // Series without a change go last in both directions.
  const unsortable = (entry: Entry) => Number(order === orders.worse && Number.isNaN(entry.worse));
  entries.sort((a, b) => unsortable(a) - unsortable(b) || sign * order(a, b) || a.rank - b.rank);
  table.append(...entries.map((entry) => entry.body));
}
