// A view is all in the address's fragment, as in #/trends?metric=time, which needs nothing of a server.
import type { Child } from "../kit/dom";
import type { Index } from "./data";

type Changes = Record<string, string | string[]>;

/** The value of a setting that asks for nothing, where an empty one would ask for the default. */
export const none = "-";

export type Page = (view: View, index: Index) => Child[] | Promise<Child[]>;

/** The address that a list last led to. */
let lastChoice: string | undefined;

export class View {
  /** Whether it was reached by a list, which may have left the other settings without a meaning. */
  readonly chosen: boolean;
  /** The settings that name something which is not there, each with the names that are. */
  readonly unknown = new Map<string, string[]>();
  readonly page: string;
  private settings: URLSearchParams;

  constructor(fragment: string) {
    const [, page, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(fragment) ?? [];
    this.page = page === undefined || page === "" ? "main" : page;
    this.settings = new URLSearchParams(query);
    this.chosen = fragment === lastChoice;
  }

  get(name: string): string {
    return this.settings.get(name) ?? "";
  }

  /** The names of the settings, the last changed first. */
  recent(): string[] {
    return [...this.settings.keys()].reverse();
  }

  all(name: string): string[] {
    return this.settings.getAll(name).filter(Boolean);
  }

  /** The setting if it is one of the options, and else the fallback or the first. */
  among(name: string, options: string[], fallback?: string): string {
    return options.includes(this.get(name)) && this.settings.has(name) ? this.get(name) : (fallback ?? options[0] ?? "");
  }

  /** As among, for a name. One that is not among the options is noted as unknown. */
  named(name: string, options: string[], fallback?: string): string {
    if (this.get(name) && !options.includes(this.get(name))) {
      this.unknown.set(name, options);
    }
    return this.among(name, options, fallback);
  }

  /** The address of this view with some changes. An empty value removes a setting. */
  with(changes: Changes): string {
    return address(this.page, changes, this.settings);
  }

  go(changes: Changes): void {
    lastChoice = this.with(changes);
    location.assign(lastChoice);
  }

  /** Records a change that the page has already made to itself. */
  note(changes: Changes): void {
    const fragment = this.with(changes);
    this.settings = new View(fragment).settings;
    history.replaceState(null, "", fragment);
  }

  /** Keeps a table's order in the address. */
  sorting(name = "sort") {
    return { order: this.get(name), onSort: (order: string) => { this.note({ [name]: order }); } };
  }
}

export function address(page: string, changes: Changes = {}, base?: URLSearchParams): string {
  const settings = new URLSearchParams(base);
  for (const [name, values] of Object.entries(changes)) {
    settings.delete(name);
    [values].flat().filter(Boolean).forEach((value) => { settings.append(name, value); });
  }
  return `#/${page}${settings.size > 0 ? "?" : ""}${settings.toString()}`;
}
