import { chart } from "../../kit/chart";
import { type Child, el } from "../../kit/dom";
import { matcher } from "../../kit/match";
import { type Column, table } from "../../kit/table";
import { count, format, moment } from "../../kit/units";
import { betterNote, capital, type Case, casesOf, exactly, failureOf, labelOf } from "../cases";
import { controls, field, grid, heading, link, section, select } from "../controls";
import type { Run, Signal } from "../data";
import { describe, groupBy, telling, unique, varying } from "../dimensions";
import { curves, type Found, remarkOn, signalChart, stepLabel } from "../charts";
import { overview } from "../kindpage";
import { pageButtons } from "../kinds";
import { loadRuns, PageError } from "../load";
import { nameOf, runNote, shortId } from "../names";
import { overlay } from "../overlay";
import { commitLink, pullRequestLink } from "../repository";
import { whoAndWhy } from "../steps";
import { configuration, panel, trendAddress, valueCell } from "../tables";
import { address, type Page, type View } from "../view";
import { kindsByPage } from "./kinds";

export const runPage: Page = async (view, index) => {
  const [run] = await loadRuns(index, view.all("run").slice(0, 1));
  if (!run) {
    throw new PageError("This address names no run. Add one, as in #/run?run=3f2a1c9, or pick it from the list.");
  }
  const cases = casesOf([run]);
  const names = unique(["benchmark", ...telling(cases, varying(cases))]);
  const rows = cases.flatMap((one) => one.results.map((result) => ({ one, result, name: describe(one, names) })));
  const benchmarks = new Set(cases.map(({ benchmark }) => benchmark));
  const before = index.runs.slice(index.runs.findIndex(({ key }) => key === run.key) + 1)
    .find(({ suite, testbed, role, tags }) => suite === run.suite && testbed === run.testbed && role === "mainline" && index.tags[tags]?.benchmarks?.some((name) => benchmarks.has(name)));
  const { excluded, file } = index.runs.find(({ key }) => key === run.key) ?? {};
  const { lists, figures } = chartsOf(view, cases);
  return [
    heading(nameOf(run), el("div", { className: "actions" },
      ...pageButtons(cases.flatMap(({ pages }) => pages), [run.id]),
      before && link(address("compare", { run: [before.id, run.id] }), "Compare with the mainline before", "button"))),
    el("p", { className: "muted summary" }, runNote(run), " · ", el("span", { className: "id" }, shortId(run))),
    excluded && el("p", { className: "card answer caution" }, `This run is excluded from every baseline ${whoAndWhy(excluded)}.`),
    failures(rows), controls(...lists), ...figures,
    ...section("Samples and curves", detail(view, rows)),
    ...section("Statistics", statistics(view, rows)),
    ...section("Configuration", about(run, file)), configuration(cases, [run]),
    ...section("Telemetry", telemetry(view, run)),
  ];
};

/** Those of the page on which most of the run's cases are, if there is one. */
function chartsOf(view: View, cases: Case[]): { lists: Child[]; figures: Child[] } {
  const [most] = Object.entries(kindsByPage).map(([page, kind]) => ({ kind, own: cases.filter(({ pages }) => pages.includes(page)) })).sort((a, b) => b.own.length - a.own.length);
  return most && 2 * most.own.length >= cases.length ? overview(most.kind, view, most.own) : overlay(view, cases);
}

function about(run: Run, file: string | undefined): HTMLElement {
  const card = panel("Run", [
    ["time", moment(run.time)], ["testbed", run.testbed], ["branch", run.branch], ["commit", run.commit && commitLink(run.commit, run.commit)], ["role", run.role],
    ["pull request", pullRequestLink(run)], ["job", run.job], ["attempt", run.attempt?.toString()], ["suite", run.suite], ["file", file], ["id", run.id],
  ]);
  card.classList.add("about");
  return card;
}

type Row = Found & { name: string };

const titleOf = ({ name, result }: Row) => `${name} · ${labelOf(result)}`;

const mostFailures = 3;

/** Says first what did not work and why, since no tile or chart may have a place for it. */
function failures(rows: Row[]): Child {
  const failed = rows.filter(({ result }) => result.outcome !== "ok" && result.outcome !== "skipped");
  const reasons = [...groupBy(failed, ({ result }) => [failureOf(result), remarkOn(result)].filter(Boolean).join(": "))];
  const line = ([reason, own]: [string, Row[]]) => {
    const [first, ...others] = unique(own.map(({ name }) => name));
    return el("p", {}, el("span", { className: "failure" }, first, others.length > 0 && ` and ${count(others.length, "other case")}`), ` ${reason}`);
  };
  return reasons.length > 0 && el("div", { className: "card answer" }, ...reasons.slice(0, mostFailures).map(line),
    reasons.length > mostFailures && el("p", { className: "muted" }, `The table of statistics has all ${count(failed.length, "result")} that did not work.`));
}

function detail(view: View, rows: Row[]): Child {
  const drawable = rows.filter(({ result }) => result.samples ?? result.curve);
  const row = drawable.find((other) => titleOf(other) === view.get("result")) ?? drawable.find(({ result }) => result.samples) ?? drawable[0];
  // The charts above have all the curves of a single case.
  if (!row || (!drawable.some(({ result }) => result.samples) && rows.every(({ one }) => one === row.one))) {
    return null;
  }
  const { one, result } = row;
  const { warmup = [], counted = [] } = result.samples ?? {};
  const numbered = (values: number[], first: number) => values.map((y, i) => ({ x: first + i, y }));
  const lines = [{ name: "counted", points: numbered(counted, 1) }, { name: "warm-up", points: numbered(warmup, 1 - warmup.length), tone: "muted" }];
  const samples = result.samples && chart({
    title: `${capital(stepLabel(result))} of each sample`, note: betterNote(result), lines: lines.filter(({ points }) => points.length > 0).map((line) => ({ ...line, style: "dots" })),
    rules: result.value === null ? [] : [{ name: "the result", y: result.value }], x: { label: "sample" }, y: { label: stepLabel(result), unit: result.unit, scale: "auto" },
  });
  return el("div", { className: "stack" }, controls(select(view, "result", "result", drawable.map(titleOf), titleOf(row))), grid([samples, ...(samples && !view.get("result") ? [] : curves([one], exactly(result.metric)))]));
}

function statistics(view: View, rows: Row[]): HTMLElement {
  const figure = (name: string, key: (row: Row) => number | undefined, unit?: string): Column<Row> => ({
    name, className: "number wide", key: (row) => key(row) ?? null, cell: (row) => [key(row) ?? []].flat().map((value) => format(value, unit ?? row.result.unit))[0],
  });
  const summary = (name: string, i: number) => figure(name, ({ result }) => result.statistics?.summary?.[i]);
  const spread = [
    figure("Samples", ({ result }) => result.statistics?.samples, ""), summary("Least", 0), summary("Median", 1), summary("Mean", 2), summary("Most", 3),
    figure("Variation", ({ result }) => result.statistics && 100 * result.statistics.cv, "%"), figure("Outliers", ({ result }) => result.statistics?.outliers, ""),
  ];
  const columns: Column<Row>[] = [
    { name: "Case", cell: ({ name, result }) => el("span", {}, name, el("small", {}, remarkOn(result))), key: ({ name }) => name },
    { name: "Metric", className: "word", cell: (row) => el("a", { href: trendAddress(row.one, row.result.metric), title: "Show its trend" }, labelOf(row.result)), key: ({ result }) => result.metric },
    { name: "Value", className: "number", cell: ({ result }) => valueCell(result), key: ({ result }) => result.value },
    ...(rows.some(({ result }) => result.statistics) ? spread : []),
  ];
  const holder = el("div");
  const fill = () => {
    const matches = matcher(view.get("q"));
    const matching = rows.filter((row) => matches([row.name, row.result.metric, row.result.outcome].join("\n")));
    holder.replaceChildren(matching.length > 0 ? table("Statistics", columns, matching, view.sorting()) : el("p", { className: "notice" }, "No result matches."));
  };
  const query = el("input", { type: "search", name: "q", value: view.get("q"), placeholder: "A name, a parameter or a metric", oninput: () => {
    view.note({ q: query.value });
    fill();
  } });
  fill();
  return el("div", { className: "stack" }, (rows.length > 20 || query.value !== "") && controls(field("filter", query)), holder);
}

function telemetry(view: View, run: Run): HTMLElement {
  if (run.signals.length === 0) {
    return el("p", { className: "notice" }, "This run has no telemetry. Suites record it as they run; imported results come without it.");
  }
  const figure = (name: string, i: number): Column<Signal> => ({ name, className: "number", cell: ({ summary, unit }) => format(summary[i] ?? NaN, unit) });
  const columns: Column<Signal>[] = [
    { name: "Source", className: "word", cell: ({ source }) => source, key: ({ source }) => source },
    { name: "Signal", cell: ({ label, meaning }) => el("span", {}, label, el("small", { className: "wide" }, meaning)), key: ({ label }) => label },
    figure("Least", 0), figure("Mean", 1), figure("Most", 2),
  ];
  const moving = unique(run.signals.filter(({ summary: [least, , most] }) => least !== most).map(({ name }) => name));
  return el("div", { className: "stack compact" }, grid(moving.map((name) => signalChart([run], name))), table("Telemetry", columns, run.signals, view.sorting("sort.telemetry")));
}
