// When a benchmark's results moved to a new level, and what changed at the same run.
import { type Child, el } from "../kit/dom";
import { type Column, table } from "../kit/table";
import { change, count, day, format, moment } from "../kit/units";
import { capital, labelOf } from "./cases";
import { link } from "./controls";
import type { Acceptance, Change, Listed, Step, Track } from "./data";
import { groupBy, isOrdered, type Placed, shown, valuesOf, varying } from "./dimensions";
import { commitLink, rangeLink } from "./repository";
import { address } from "./view";

/** A step of one series, between two runs. */
export interface Move extends Placed {
  benchmark: string;
  name: string;
  track: Track;
  step: Step;
  last: Listed;
  first: Listed;
  /** The view that charts this series alone. */
  href: string;
}

/** The series that moved the same way at the same run and fared alike, under the one that moved most. */
type Row = Move & { extent: string; several: boolean };

const shift = ({ step: { before, after } }: Move) => (before === 0 ? null : (after - before) / Math.abs(before));
const rose = ({ step }: Move) => step.after > step.before;
const verdictOn = (move: Move) => move.track.better && (rose(move) === (move.track.better === "higher") ? "better" : "worse");
const mostChanges = 5;

export const whoAndWhy = ({ author, reason }: Acceptance) => [author && `by ${author}`, reason && `(${reason})`].filter(Boolean).join(" ");

/** Newest first, and at one run what was accepted last. */
export function stepsOf(moves: Move[], series: Placed[]): Row[] {
  const largestFirst = [...moves].sort((a, b) => Math.abs(shift(b) ?? 0) - Math.abs(shift(a) ?? 0));
  return [...groupBy(largestFirst, (move) => `${move.first.key} ${rose(move)} ${JSON.stringify(move.step.accepted)}`).values()]
    .flatMap((alike) => (alike[0] ? { ...alike[0], extent: extentOf(alike, series), several: alike.length > 1 } : []))
    .sort((a, b) => b.first.time - a.first.time || Number(Boolean(a.step.accepted)) - Number(Boolean(b.step.accepted)));
}

/** Says which of the series moved, as in "4 of 10 series (size 64 MiB to 1 GiB)". */
function extentOf(moved: Move[], series: Placed[]): string {
  const limits = varying(series).flatMap((name) => {
    const [own, all] = [valuesOf(moved, name), valuesOf(series, name)];
    const texts = own.map((value) => shown(name, value));
    const unbroken = isOrdered(series, name) && all.indexOf(own.at(-1) ?? "") - all.indexOf(own[0] ?? "") === own.length - 1;
    if (own.length === all.length || (own.length > 3 && !unbroken)) {
      return [];
    }
    return `${name} ${unbroken && own.length > 2 ? `${texts[0] ?? ""} to ${texts.at(-1) ?? ""}` : texts.join(" and ")}`;
  });
  return series.length > 1 ? `${moved.length} of ${count(series.length, "series", "series")}${limits.length > 0 ? ` (${limits.join("; ")})` : ""}` : "";
}

/** The last step for the worse, or else the last of any kind, in a sentence. */
export function latestStep(steps: Row[]): Child {
  const row = steps.find((step) => verdictOn(step) === "worse") ?? steps[0];
  if (!row) {
    return null;
  }
  const [size, changes, later] = [shift(row), row.step.with ?? [], steps.filter(({ first }) => first.time > row.first.time).length];
  const way = verdictOn(row);
  return el("p", { className: "card answer" },
    el("b", {}, `${capital(labelOf(row.track))} last ${way ? `got ${way}` : "changed"} on ${day(row.first.time)}`),
    size !== null && `, by ${row.several ? "up to " : ""}${change(size)}`, row.extent && ` in ${row.extent}`, ".",
    row.step.accepted && el("b", {}, ` That was accepted ${whoAndWhy(row.step.accepted)}.`), " Commits: ", commitsOf(row), ". ",
    changes.length > 0 ? `Changed with it: ${changes.slice(0, mostChanges).map((one) => one.name + valuesOfChange(one)).join(", ")}.` : "Nothing in the recorded environment changed with it.",
    later > 0 && ` It has had ${count(later, "step")} since.`);
}

export function stepTable(steps: Row[]): Child {
  const columns: Column<Row>[] = [
    { name: "First seen (UTC)", className: "when", cell: ({ first }) => moment(first.time).slice(0, -4), key: ({ first }) => first.time },
    { name: "Change", className: "word", cell: changeCell, key: shift },
    { name: "Commits", className: "word", cell: commitsCell },
    { name: "Changed with it", cell: ({ step }) => changesCell(step) },
    { name: "Series", key: ({ name }) => name,
      cell: ({ href, name, extent, several }) => el("span", {}, link(href, name), several && el("small", {}, `${extent} moved, and this one most`)) },
  ];
  return steps.length > 0 ? table("Steps", columns, steps) : el("p", { className: "muted" }, "None was found. A step is a change of 2% or more, beyond the noise, with three runs on each side.");
}

function changeCell(move: Move): Child {
  const { track: { unit }, step: { before, after, accepted } } = move;
  const [size, verdict] = [shift(move), verdictOn(move)];
  return el("span", {}, el("b", { className: verdict === "worse" && !accepted ? "failure" : "" }, [size !== null && change(size), verdict].filter(Boolean).join(" ")),
    el("small", {}, `${format(before, unit)} → ${format(after, unit)}`), accepted && el("small", { className: "prose" }, `accepted ${whoAndWhy(accepted)}`));
}

function commitsOf({ last, first }: Move): HTMLElement {
  if (!last.commit || !first.commit) {
    return el("span", { className: "muted" }, "not recorded");
  }
  return last.commit === first.commit ? el("span", {}, "both at ", commitLink(first.commit)) : rangeLink(last.commit, first.commit);
}

function commitsCell(move: Move): Child {
  const { benchmark, last, first } = move;
  return el("span", {}, commitsOf(move), el("small", {}, link(address("compare", { run: [last.id, first.id], "in.benchmark": benchmark }), "Compare the two runs")));
}

function valuesOfChange({ before, after }: Change): string {
  const brief = (value: string) => (value.length > 40 ? `${value.slice(0, 40)}…` : value || "not set");
  return brief(before) === brief(after) ? " changed" : ` ${brief(before)} → ${brief(after)}`;
}

function changesCell({ with: changes = [] }: Step): Child {
  if (changes.length === 0) {
    return el("span", { className: "muted" }, "nothing in the recorded environment");
  }
  return el("div", {}, ...changes.slice(0, mostChanges).map((one) => el("div", {}, el("b", {}, one.name), valuesOfChange(one))),
    changes.length > mostChanges && el("small", {}, `and ${changes.length - mostChanges} more`));
}
