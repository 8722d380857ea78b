// When a benchmark's results moved to a new level, and what changed at the same run.
import { type Child, el } from "../kit/dom";
import { type Column, table } from "../kit/table";
import { change, count, format, moment } from "../kit/units";
import { shortId } from "./cases";
import { link } from "./controls";
import type { Listed, Step, Track } from "./data";
import { groupBy } from "./dimensions";
import { address } from "./view";

/** A step of one series, between two runs. */
export interface Move {
  benchmark: string;
  name: string;
  track: Track;
  step: Step;
  last: Listed;
  first: Listed;
  /** The view that charts this series alone. */
  href: string;
}

/** The series that moved the same way at the same run, under the one that moved most. */
type Row = Move & { series: number };

const shift = ({ step: { before, after } }: Move) => (before === 0 ? null : (after - before) / Math.abs(before));
const rose = ({ step }: Move) => step.after > step.before;
const mostChanges = 5;

export function stepTable(moves: Move[], series: number): Child {
  const largestFirst = [...moves].sort((a, b) => Math.abs(shift(b) ?? 0) - Math.abs(shift(a) ?? 0));
  const rows = [...groupBy(largestFirst, (move) => `${move.first.key} ${rose(move)}`).values()]
    .flatMap((alike) => (alike[0] ? { ...alike[0], series: alike.length } : []))
    .sort((a, b) => b.first.time - a.first.time);
  const share = (row: Row) => series > 1 && el("small", {}, `${row.series} of ${count(series, "series", "series")} moved${row.series > 1 ? ", this one most" : ""}`);
  const columns: Column<Row>[] = [
    { name: "First seen (UTC)", className: "when", cell: ({ first }) => moment(first.time).slice(0, -4), key: ({ first }) => first.time },
    { name: "Change", className: "word", cell: changeCell, key: shift },
    { name: "Commits", className: "word", cell: commitsCell },
    { name: "Changed with it", cell: ({ step }) => changesCell(step) },
    { name: "Series", cell: (row) => el("span", {}, link(row.href, row.name), share(row)), key: ({ name }) => name },
  ];
  return rows.length > 0 ? table("Steps", columns, rows) : el("p", { className: "muted" }, "None was found. A step is a change of 2% or more, beyond the noise, with three runs on each side.");
}

function changeCell(move: Move): Child {
  const { track: { unit, better }, step: { before, after } } = move;
  const verdict = better && (rose(move) === (better === "higher") ? "better" : "worse");
  const size = shift(move);
  return el("span", {}, el("b", { className: verdict === "worse" ? "failure" : "" }, [size !== null && change(size), verdict].filter(Boolean).join(" ")),
    el("small", {}, `${format(before, unit)} → ${format(after, unit)}`));
}

function commitsCell({ benchmark, last, first }: Move): Child {
  const [from, to] = [last, first].map((run) => run.commit?.slice(0, 7) ?? `run ${shortId(run)}`);
  return el("span", {}, el("span", { className: "id" }, from === to ? `both at ${from}` : `${from}..${to}`),
    el("small", {}, link(address("compare", { run: [last.id, first.id], "in.benchmark": benchmark }), "Compare the two runs")));
}

function changesCell({ with: changes = [] }: Step): Child {
  if (changes.length === 0) {
    return el("span", { className: "muted" }, "nothing in the recorded environment");
  }
  const brief = (value: string) => (value.length > 40 ? `${value.slice(0, 40)}…` : value || "not set");
  const values = (before: string, after: string) => (brief(before) === brief(after) ? " changed" : ` ${brief(before)} → ${brief(after)}`);
  return el("div", {}, ...changes.slice(0, mostChanges).map(({ name, before, after }) => el("div", {}, el("b", {}, name), values(before, after))),
    changes.length > mostChanges && el("small", {}, `and ${changes.length - mostChanges} more`));
}
