import { chart, type Line } from "../../kit/chart";
import { betterNote, capital, type Case, exactly, labelOf, metricOptions, metricsOf, worked } from "../cases";
import { controls, empty, grid, section, select } from "../controls";
import type { Result } from "../data";
import { countOf, describe, isList, telling, varying } from "../dimensions";
import { narrow } from "../facets";
import { curves } from "../charts";
import { sourceOf } from "../source";
import { caseTable } from "../tables";
import type { Page } from "../view";
import { sweepsHeading } from "./sweeps";

interface Choice {
  one: Case;
  x: number;
  y: number;
}

/** Those that no other matches on both metrics and beats on one. */
function frontierOf(choices: Choice[], x: Result, y: Result): Choice[] {
  if (!x.better || !y.better) {
    return [];
  }
  const gain = ({ better }: Result, from: number, to: number) => (better === "higher" ? to - from : from - to);
  const beats = (a: Choice, b: Choice) => Math.min(gain(x, b.x, a.x), gain(y, b.y, a.y)) >= 0 && (a.x !== b.x || a.y !== b.y);
  return choices.filter((choice) => !choices.some((other) => beats(other, choice))).sort((a, b) => a.x - b.x);
}

const likely = (metrics: string[], ...patterns: RegExp[]) => patterns.flatMap((pattern) => metrics.filter((metric) => pattern.test(metric)))[0];

export const tradeOffPage: Page = async (view, index) => {
  const source = await sourceOf(view, index, "sweeps");
  const { items: cases, lists, notice } = narrow(view, source.cases, { worked, spared: source.spared, free: () => [], crowded: (some) => some.length > 24 && !(isList(some) && countOf(some, ["benchmark"]) === 1) });
  const metrics = metricsOf(cases);
  const yMetric = view.named("metric", metrics, likely(metrics, /accuracy|quality/, /error$|perplexity|loss$/, /throughput|tokens_per|bandwidth/));
  const others = metrics.filter((metric) => metric !== yMetric);
  const xMetric = view.among("x", others, likely(others, /^(model_|weights?_)?size$/, /latency/, /memory|vram/, /time/));
  const top = [sweepsHeading(view), controls(source.list, metrics.length > 1 && select(view, "metric", "metric", metricOptions(metrics), yMetric),
    metrics.length > 1 && select(view, "x", "against", metricOptions(others), xMetric), ...lists)];

  const both = cases.flatMap((one) => {
    const [x, y] = [exactly(xMetric)(one), exactly(yMetric)(one)];
    return x && y && x.value !== null && y.value !== null ? { one, x: x.value, y: y.value, across: x, up: y } : [];
  });
  const [first] = both;
  if (!first) {
    return [...top, empty("No case has two such metrics", "A trade-off needs a benchmark that reports two metrics, such as accuracy and size, for several choices of its parameters.",
      "gatehouse run --quick inference")];
  }
  const { across, up } = first;
  const choices = both.filter((choice) => choice.across.unit === across.unit && choice.up.unit === up.unit);
  const frontier = frontierOf(choices, across, up);
  const plotted = choices.map(({ one }) => one);
  const names = telling(plotted, varying(plotted));
  const dots = (some: Choice[], where: "label" | "note") =>
    some.map(({ one, x, y }) => ({ x, y, [where]: describe(one, names) || one.benchmark })).sort((a, b) => a.x - b.x);
  const beaten = choices.filter((choice) => !frontier.includes(choice));
  const lines: Line[] = [
    { name: "", style: "guide", tone: "accent", points: frontier.map(({ x, y }) => ({ x, y })) },
    { name: "on the frontier: nothing is better at both", style: "big", look: 1, tone: "accent", points: dots(frontier, "label") },
    { name: frontier.length > 0 ? "beaten by another" : "measured", style: "dots", look: 0, tone: "muted", points: dots(beaten, beaten.length > 12 ? "note" : "label") },
  ];
  const direction = (result: Result) => `${labelOf(result)}: ${betterNote(result) || "no better direction is known, so there is no frontier"}`;
  const onFrontier = (one: Case) => frontier.some((choice) => choice.one === one);
  return [
    ...top, source.credit(cases), notice,
    grid([chart({
      title: `${capital(labelOf(up))} against ${labelOf(across)}`, note: `${direction(up)} · ${direction(across)}`, lines: lines.filter(({ points }) => points.length > 0),
      x: { label: labelOf(across), unit: across.unit, scale: "auto" }, y: { label: labelOf(up), unit: up.unit, scale: "auto" },
    })]),
    grid(curves(cases, exactly(yMetric))),
    ...section("Results", caseTable(view, cases, { name: "Frontier", cell: (one) => onFrontier(one) && "◆ yes", key: (one) => Number(!onFrontier(one)) })),
  ];
};
