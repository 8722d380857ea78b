// What runs are called.
import { day, moment } from "../kit/units";
import type { Header, Index, Listed } from "./data";
import { unique } from "./dimensions";
import { shortCommit } from "./repository";

let listed = new Map<string, { run: Listed; name: string }>();

/** A run's name is in the index alone, since a collection holds only a part of the run. */
export function learnNames({ runs, tags }: Index): void {
  const trial = ({ job, attempt }: Listed) => (job?.startsWith("tune/") && attempt ? ` · trial ${attempt}` : "");
  listed = new Map(runs.map((run) => [run.key, { run, name: (tags[run.tags]?.name ?? run.suite) + trial(run) }]));
}

export const shortId = ({ id }: Header): string => (/^[0-9a-f]{12,}$/.test(id) ? id.slice(0, 8) : id);
export const nameOf = (run: Header): string => listed.get(run.key)?.name ?? run.suite;
const pathOf = ({ key }: Header) => listed.get(key)?.run.file ?? "";
export const fileOf = (run: Header): string => pathOf(run).replace(/^.*\//, "");

export const runNote = (run: Header): string =>
  [fileOf(run), run.testbed, run.branch, run.commit && shortCommit(run.commit), moment(run.time)].filter(Boolean).join(" · ");

type Part = (run: Header) => string;

/** Which benchmark of many comes first tells no two runs apart. */
const subjectOf: Part = (run) => (/ and \d+ more$/.test(nameOf(run)) ? "" : nameOf(run));

const whereTheyDiffer: Part[] = [subjectOf, fileOf, ({ testbed }) => testbed];
const whereNeeded: Part[] = [pathOf, ({ branch = "" }) => branch, ({ time }) => day(time), ({ commit }) => (commit ? shortCommit(commit) : ""), shortId, ({ id }) => id];

/** Names each of some runs by what tells it from the others. */
export function namer(runs: Header[]): (run: Header) => string {
  const named = (parts: Part[]) => (run: Header) => parts.map((part) => part(run)).filter(Boolean).join(" · ");
  const names = (parts: Part[]) => unique(runs.map(named(parts))).length;
  let parts = whereTheyDiffer.filter((part) => unique(runs.map(part)).length > 1);
  for (const part of whereNeeded) {
    const longer = [...parts.filter((other) => part !== pathOf || other !== fileOf), part];
    parts = names(longer) > names(parts) ? longer : parts;
  }
  return (run) => named(parts)(run) || nameOf(run);
}
