// The big figures of a page. Each is named after the metric that it shows, and says which case and which statistic it is.
import type { Tile } from "../kit/table";
import { count, format } from "../kit/units";
import { capital, type Case, labelOf, type Picker } from "./cases";
import { type Found, found, joined, Lines } from "./charts";
import { link } from "./controls";
import { at, describe, groupBy, isParameter, shown, spoken, telling, unique, valuesOf, varying } from "./dimensions";
import { namer } from "./names";
import * as part from "./parts";
import { none, type View } from "./view";

type Extreme = "highest" | "lowest";
type Valued = Found & { value: number };

const valued = (items: Found[]): Valued[] => items.flatMap((item) => (item.result.value === null ? [] : { ...item, value: item.result.value }));
const extremeOf = (items: Valued[], which: Extreme) => [...items].sort((a, b) => (which === "highest" ? b.value - a.value : a.value - b.value))[0];
/** A server’s figures mean nothing without its load. */
const loads = ["concurrency", "rate"];

/** Makes the tiles of the cases that a page shows, which may be a slice of those that it has. */
export class Tiles {
  constructor(private readonly view: View, private readonly cases: Case[], private readonly all: Case[], private readonly x: string) {}

  /** Names a case by all that tells it from its benchmark's others, shown or not. */
  private nameOf(one: Case, without: string[] = []): string {
    const places = telling(this.all, varying(this.all)).filter((name) => !isParameter(name));
    const parameters = varying(this.all.filter(({ benchmark, run }) => benchmark === one.benchmark && run.testbed === one.run.testbed)).filter(isParameter);
    return describe(one, unique(["benchmark", ...places, ...parameters, ...loads.filter((name) => at(one, name)).slice(0, 1)]).filter((name) => !without.includes(name)));
  }

  /** A tile for each metric that plays a part, so that no two are ranked together. */
  extreme(which: Extreme, pick: Picker, cases = this.cases): Tile[] {
    const groups = found(cases, pick).map(valued).sort((a, b) => b.length - a.length);
    return groups.slice(0, 2).flatMap((items) => {
      const best = extremeOf(items, which);
      return best ? {
        name: capital(`${items.length > 1 ? which : ""} ${labelOf(best.result)}`.trim()), figure: format(best.value, best.result.unit),
        of: this.nameOf(best.one), statistic: joined(best.result.statistic ?? "as reported", best.result.disturbed && "disturbed"),
        more: cases === this.cases && this.beyondSlice(which, pick, best),
      } : [];
    });
  }

  /** In whichever direction the metric is better. */
  best(pick: Picker): Tile[] {
    return this.extreme(this.cases.some((one) => pick(one)?.better === "higher") ? "highest" : "lowest", pick);
  }

  /** Leads to the case of the same benchmark that beats all those shown. */
  private beyondSlice(which: Extreme, pick: Picker, { one, result, value }: Valued): HTMLElement | undefined {
    const alike = found(this.all.filter(({ benchmark }) => benchmark === one.benchmark), pick).flat();
    const items = valued(alike.filter((other) => other.result.metric === result.metric && other.result.unit === result.unit));
    const best = extremeOf(items, which);
    if (!best || format(best.value, result.unit) === format(value, result.unit)) {
      return undefined;
    }
    const choices = varying(this.all).filter((name) => name !== "run" && name !== this.x).map((name) => [`in.${name}`, at(best.one, name) || none] as const);
    return link(this.view.with(Object.fromEntries(choices)), `${capital(which)} of all ${count(items.length, "case")}: ${format(best.value, result.unit)}`);
  }

  /** The cases of each line of the charts. */
  lines(): Case[][] {
    const placed = this.cases.filter((one) => at(one, this.x));
    return new Lines(placed, this.x).group(placed.map((one) => ({ one }))).map(({ items }) => items.map(({ one }) => one));
  }

  /** The mean along one line. */
  average(name: string, pick: Picker, line: Case[]): Tile[] {
    return found(line, pick).map(valued).flatMap((items) => {
      const [first] = items;
      const places = valuesOf(items.map(({ one }) => one), this.x).map((value) => shown(this.x, value));
      return first ? {
        name, figure: format(items.reduce((sum, { value }) => sum + value, 0) / items.length, first.result.unit),
        of: this.nameOf(first.one, varying(line)),
        statistic: `mean ${labelOf(first.result)} of ${count(items.length, "case")}, ${spoken(this.x)} ${unique([places[0], places.at(-1)]).join(" to ")}`,
      } : [];
    });
  }

  /** What the tool says, and else from the start of a run's first result to the end of its last. */
  duration(): Tile[] {
    if (this.cases.some(part.duration)) {
      return this.extreme("highest", part.duration);
    }
    const runName = namer(unique(this.cases.map(({ run }) => run)));
    const lasted = [...groupBy(this.cases, ({ run }) => run.key).values()].flatMap((own) => {
      const [spans, run] = [own.flatMap(({ results }) => results.flatMap(({ span }) => span ?? [])), own[0]?.run];
      return run && spans.length > 0 ? { run, cases: own.length, seconds: Math.max(...spans.map(({ to }) => to)) - Math.min(...spans.map(({ from }) => from)) } : [];
    });
    return lasted.sort((a, b) => b.seconds - a.seconds).slice(0, 1).map(({ run, cases, seconds }) =>
      ({ name: lasted.length > 1 ? "Longest duration" : "Duration", figure: format(seconds, "s"), of: runName(run), statistic: `from the first to the last of ${count(cases, "case")}` }));
  }

  /** The benchmark's own figure, and else the most that telemetry saw on any card. */
  memory(): Tile[] {
    const own = this.extreme("highest", part.memory);
    const runs = unique(this.cases.map(({ run }) => run));
    const seen = runs.flatMap((run) => run.signals.filter(({ name }) => name === part.gpuMemorySignal).map(({ source, summary }) => ({ run, source, most: summary[2] })));
    return own.length > 0 ? own : seen.sort((a, b) => b.most - a.most).slice(0, 1).map(({ run, source, most }) =>
      ({ name: "GPU memory", figure: format(most, "B"), of: joined(namer(runs)(run), source), statistic: "the most in use during the whole run" }));
  }
}
