// The kinds of work that have a page of their own. internal/explorer/classify.go says which a case is of.
import { link } from "./controls";
import { address } from "./view";

export const kinds = new Map([
  ["communication", "Communication"], ["training", "Training"], ["inference", "Inference"], ["serving", "Serving"], ["operators", "Operators"],
]);

/** Buttons that open some runs on each page that has something to show of them. */
export function pageButtons(pages: string[], run: string[]): HTMLElement[] {
  return [...kinds, ["sweeps", "Sweeps"] as const].filter(([page]) => pages.includes(page)).map(([page, name]) => link(address(page, { run }), name, "button"));
}
