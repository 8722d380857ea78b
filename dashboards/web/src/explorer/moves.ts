// A benchmark's steps, as the answer above its trend and as the table below.
import { type Child, el } from "../kit/dom";
import { type Column, table } from "../kit/table";
import { count, day, moment } from "../kit/units";
import { capital, labelOf } from "./cases";
import { link } from "./controls";
import type { State, Step, Track } from "./data";
import { groupBy, isOrdered, type Placed, shown, unique, valuesOf, varying } from "./dimensions";
import { changeCell, changedWith, commitsOf, morePressing, stateCell, stateMark } from "./steps";
import { address } from "./view";

/** A step of one of a benchmark's series. */
export interface SeriesStep extends Placed {
  name: string;
  track: Track;
  step: Step;
  /** The view that charts this series alone. */
  href: string;
  charted: boolean;
}

/** The series of one metric and one event that fared alike, under the one that moved most. */
type Row = SeriesStep & { extent: string; several: boolean };

/** Most pressing first. */
export function rowsOf(steps: SeriesStep[], series: (Placed & { track: Track })[]): Row[] {
  const groups = groupBy([...steps].sort((a, b) => morePressing(a.step, b.step)), ({ step, track }) => JSON.stringify([step.event, step.state, step.decided, track.metric]));
  return [...groups.values()].flatMap(([worst, ...rest]) => (worst ? {
    ...worst, several: rest.length > 0, charted: [worst, ...rest].some(({ charted }) => charted),
    extent: extentOf([worst, ...rest], series.filter(({ track }) => track.metric === worst.track.metric)),
  } : []));
}

/** Says which of the series moved, as in "4 of 10 series (size 64 MiB to 1 GiB)". */
function extentOf(moved: Placed[], series: Placed[]): string {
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

const titles = new Map<State, string>([["open", "Open regression"], ["unconfirmed", "Unconfirmed slowdown"], ["muted", "Muted regression"], ["accepted", "Accepted slowdown"], ["fixed", "Fixed regression"]]);

function sentence({ step, track, several, extent, charted, href }: Row): HTMLElement {
  const { state, size, was, at, fix, decided, silent } = step;
  return el("p", {}, stateMark(state, `${titles.get(state) ?? ""}:`),
    ` ${labelOf(track)} ${several ? "up to " : ""}${size}${was ? ` (${was})` : ""}${extent && ` in ${extent}`}`,
    fix ? `, from ${day(at.time)} to ${day(fix.time)}.` : `, since ${day(at.time)}.`, " Commits: ", commitsOf(at), ".",
    changedWith(step) && ` Changed with it: ${changedWith(step)}.`,
    decided && ` ${state === "muted" ? "Muted" : "Accepted"} ${decided}.`, silent && ` ${capital(silent)}.`,
    !charted && " ", !charted && link(href, "Chart it"));
}

const mostInAnswer = 4;

/** Names the open regressions, those on the chart first. Without any it names the step that matters most. */
export function answer(rows: Row[], tracks: Track[]): Child {
  const chartedFirst = rows.filter(({ step }) => step.state !== "improvement").sort((a, b) => Number(b.charted) - Number(a.charted));
  const open = chartedFirst.filter(({ step }) => step.state === "open");
  if (open.length > 0) {
    return el("div", { className: "card answer" }, ...open.slice(0, mostInAnswer).map(sentence),
      open.length > mostInAnswer && el("p", { className: "muted" }, `The table of steps has ${open.length - mostInAnswer} more.`));
  }
  const [next] = [...chartedFirst.filter(({ step }) => !step.fix), ...chartedFirst.sort((a, b) => b.step.at.time - a.step.at.time)];
  const why = Math.max(...unique(tracks.map(({ onMain }) => onMain))) === 1 ? "It has been measured on main only once."
    : tracks.some(({ standing }) => standing?.threshold) ? "No open regression."
    : tracks.some(({ standing }) => standing) ? "This metric is not gated, so no steps are looked for." : "It has not been measured on main, where steps are looked for.";
  return el("div", { className: "card answer" }, el("p", {}, el("b", {}, why)), next && sentence(next));
}

export function stepTable(rows: Row[], only: Record<string, string>): Child {
  const columns: Column<Row>[] = [
    { name: "First seen (UTC)", className: "when", cell: ({ step }) => moment(step.at.time).slice(0, -4), key: ({ step }) => step.at.time },
    { name: "State", className: "when", cell: ({ step }) => stateCell(step), key: ({ step }) => step.state },
    { name: "Change", className: "word", cell: ({ step }) => changeCell(step), key: ({ step }) => step.percent },
    { name: "Commits", className: "word",
      cell: ({ step }) => el("span", {}, commitsOf(step.at), el("small", {}, link(address("compare", { run: step.runs, base: step.runs[0], ...only }), "Compare the two runs"))) },
    { name: "Changed with it", cell: ({ step }) => changedWith(step) || el("span", { className: "muted" }, "nothing recorded") },
    { name: "Series", key: ({ name }) => name,
      cell: ({ href, name, extent, several }) => el("span", {}, link(href, name), several && el("small", {}, `${extent} moved, and this one most`)) },
  ];
  return rows.length > 0 ? table("Steps", columns, [...rows].sort((a, b) => b.step.at.time - a.step.at.time))
    : el("p", { className: "muted" }, "None was found. A step is a change on main past the threshold and beyond the noise, with three runs on each side.");
}
