// Quality against cost, for a model's compressed variants.
import { chart, type Line } from "../kit/chart";

/** As digest.Point. */
export interface Variant {
  method: string;
  label: string;
  accuracy: number;
  latency: number;
  size: number;
  memory: number;
  curve?: { x: number[]; y: number[] };
}

const costs = [
  ["size", "model size", "B"],
  ["latency", "forward latency", "s"],
  ["memory", "peak memory", "B"],
] as const;

export function tradeOffCharts(variants: Variant[]): HTMLElement[] {
  const y = { label: "accuracy", unit: "%", leastSpan: 5 };
  const methods = [...new Set(variants.map(({ method }) => method))];
  const charts = costs.map(([cost, label, unit]) => chart({
    title: `Accuracy against ${label}`, note: "Up and to the left is better.", x: { label, unit, zero: true }, y,
    lines: methods.map((name): Line => ({
      name, style: "big",
      points: variants.filter(({ method }) => method === name).map((v) => ({ x: v[cost], y: v.accuracy, label: v.label })).sort((a, b) => a.x - b.x),
    })),
  }));
  const lines = variants.flatMap(({ method, label, curve }): Line[] =>
    curve ? [{ name: label, look: methods.indexOf(method), points: curve.x.map((x, i) => ({ x, y: curve.y[i] ?? null })) }] : []);
  return lines.length > 0 ? [...charts, chart({ title: "Convergence", note: "On examples that were not trained on.", x: { label: "step" }, y, lines })] : charts;
}
