// The documents of a static site. internal/explorer/site.go packs them, and shorten.go leaves out what they repeat.
import { el } from "../kit/dom";
import { unpack } from "../kit/unpack";
import { Cache } from "./cache";
import type { Index, Run, Trend } from "./data";

type Result = Run["cases"][number]["results"][number];

interface Root {
  index: Index;
  /** The file of each document. */
  packs: Record<string, string>;
}

interface ShapedRun {
  run: Run;
  /** Names cases in which a result's value is its index in the two below. */
  shape: string;
  values: number[];
  whole?: Record<number, Result>;
}

/** A page that was opened from a file may not fetch, but it may run a script. */
function include(name: string, query = ""): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const script: HTMLScriptElement & { content?: unknown } = el("script", { src: `data/${name}.js${query}` });
    script.onload = script.onerror = () => {
      script.remove();
      if (script.content === undefined) {
        reject(new Error(`The site has no data/${name}.js. Reload this page, or copy the whole folder again.`));
      }
      resolve(script.content);
    };
    document.head.append(script);
  });
}

/** Files never change, since they are named after their content. */
const files = new Cache(12, (file) => include(file).then((packed) => unpack(packed as string)));

/** No cache has the answer to a query that is new. */
async function latestRoot(): Promise<Root> {
  const latest = await include("latest", `?${Date.now().toString()}`) as { root: string; version: string };
  if (latest.version !== document.body.dataset.version) {
    throw new Error("Another version of gatehouse has written this site since. Reload this page.");
  }
  return await files.get(latest.root) as Root;
}

async function read({ packs }: Root, name: string): Promise<unknown> {
  const file = packs[name];
  if (!file) {
    throw new Error("The site does not have this, or no longer. Reload this page.");
  }
  return (await files.get(file) as Record<string, unknown>)[name];
}

async function wholeRun(root: Root, { run, shape, values, whole = {} }: ShapedRun): Promise<Run> {
  const own = (result: Result) => whole[result.value ?? 0] ?? { ...result, value: values[result.value ?? 0] ?? null };
  return { ...run, cases: (await read(root, shape) as Run["cases"]).map((one) => ({ ...one, results: one.results.map(own) })) };
}

function sums(differences: number[]): number[] {
  let sum = 0;
  return differences.map((difference) => (sum += difference));
}

function wholeTrend({ index }: Root, short: Omit<Trend, "runs"> & { runs: number[] }): Trend {
  const runs = sums(short.runs).map((place) => index.runs[index.runs.length - 1 - place]);
  return {
    ...short,
    runs: runs.map((run) => run?.key ?? ""),
    times: short.times.map((time, i) => time + (runs[i]?.time ?? 0)),
    tracks: short.tracks.map((track) => ({ ...track, runs: sums(track.runs) })),
  };
}

async function documentOf(root: Root, name: string): Promise<unknown> {
  const found = await read(root, name);
  if (name.startsWith("runs/")) {
    return wholeRun(root, found as ShapedRun);
  }
  return name.startsWith("trends/") ? wholeTrend(root, found as Parameters<typeof wholeTrend>[1]) : found;
}

let root: Root | undefined;

/** Returns a document as the server would. Asking for the index finds out whether the site has been written again. */
export async function fromSite(name: string): Promise<unknown> {
  if (name === "index" || !root) {
    root = await latestRoot();
  }
  // If it has been meanwhile, the old file is gone.
  return name === "index" ? root.index : documentOf(root, name).catch(async () => documentOf(root = await latestRoot(), name));
}
