import { Cache } from "./cache";
import type { Collection, Index, Listed, Main, Run, Trend } from "./data";
import { fromSite } from "./site";

const live = "live" in document.body.dataset;

/** A mistake in the address, or a document that cannot be had. */
export class PageError extends Error {}

async function fetched(name: string): Promise<unknown> {
  const response = await fetch(`data/${name}.json`).catch(() => {
    throw new PageError("The server does not answer. Start `gatehouse serve` again, and reload this page.");
  });
  if (!response.ok) {
    throw new PageError(await response.text());
  }
  return response.json();
}

const included = (name: string) => fromSite(name).catch((error: unknown) => {
  throw new PageError(error instanceof Error ? error.message : String(error));
});

const documents = new Cache(60, live ? fetched : included);
const load = (name: string) => documents.get(name);

/** Makes the next view ask again, for the runs that were stored meanwhile. */
export function forget(): void {
  const { kept } = documents;
  [...kept.keys()].filter((name) => !name.startsWith("runs/")).forEach((name) => kept.delete(name));
}

export const loadIndex = () => load("index") as Promise<Index>;
export const loadCollection = ({ key }: Collection) => load(`collections/${key}`) as Promise<Run[]>;
export const loadMain = () => load("main") as Promise<Main>;
export const loadTrend = (key: string) => load(`trends/${key}`) as Promise<Trend>;

/** Finds a run by its id, or by a beginning that no other has. */
function findRun({ runs }: Index, id: string): Listed {
  const starting = runs.filter((run) => run.id.startsWith(id));
  const run = starting.find((run) => run.id === id) ?? (starting.length === 1 ? starting[0] : undefined);
  if (!run) {
    throw new PageError(starting.length > 0 ? `Several runs' ids start with “${id}”.` : `No run has the id “${id}”. It may have been pruned.`);
  }
  return run;
}

export function loadRuns(index: Index, ids: string[]): Promise<Run[]> {
  const keys = new Set(ids.map((id) => findRun(index, id).key));
  return Promise.all([...keys].map((key) => load(`runs/${key}`) as Promise<Run>));
}
