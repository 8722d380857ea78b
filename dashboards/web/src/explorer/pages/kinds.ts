import { count, format } from "../../kit/units";
import type { Case, Picker } from "../cases";
import { tabs } from "../controls";
import { groupBy, spoken } from "../dimensions";
import { against, curves, found, oneAgainstOther, percentiles } from "../charts";
import { extreme, kindPage, type Tile, unrecorded } from "../kindpage";
import * as part from "../parts";
import type { View } from "../view";

function averageLatency(cases: Case[]): Tile {
  const values = found(cases, part.latency).flat().flatMap(({ result }) => result.value ?? []);
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  return values.length > 0 ? { name: "Average latency", figure: format(mean, "s"), note: `the mean of ${count(values.length, "result")}` } : unrecorded("Average latency");
}

/** What the tool says, and else from the start of each run's first result to the end of its last. */
function duration(cases: Case[]): Tile {
  const seconds = [...groupBy(cases, ({ run }) => run.key).values()].flatMap((own) => {
    const spans = own.flatMap(({ results }) => results.flatMap(({ span }) => span ?? []));
    const stated = own.flatMap((one) => part.duration(one)?.value ?? [])[0];
    return stated ?? (spans.length > 0 ? Math.max(...spans.map(({ to }) => to)) - Math.min(...spans.map(({ from }) => from)) : []);
  });
  const note = seconds.length > 1 ? `the longest of ${seconds.length} runs` : "of the measurement";
  return seconds.length > 0 ? { name: "Duration", figure: format(Math.max(...seconds), "s"), note } : unrecorded("Duration");
}

export const communicationPage = kindPage({
  title: "Communication",
  along: ["size", "ranks"],
  tiles: (cases) => [extreme("Peak bandwidth", cases, part.bandwidth, "highest"), averageLatency(cases), duration(cases)],
  charts: (cases, x) => [part.bandwidth, part.latency].flatMap((pick) => against(cases, pick, x, x === "size" ? "message size" : spoken(x))),
  advice: ["Collectives and links appear here: our own, nccl-tests, OSU, perftest, nvbandwidth and InfiniMetrics.", "gatehouse run --quick collectives", "gatehouse ingest all_reduce.log"],
});

/** A language model that reports no perplexity has e to its loss. */
const perplexity: Picker = (one) => {
  const loss = part.loss(one);
  const derivable = loss?.curve && one.results.some(({ unit }) => unit.startsWith("tokens/"));
  return part.perplexity(one) ?? (derivable && loss.curve
    ? { ...loss, metric: "derived_perplexity", unit: "", curve: { ...loss.curve, y: loss.curve.y.map(Math.exp) } }
    : undefined);
};

export const trainingPage = kindPage({
  title: "Training",
  along: ["ranks", "num_gpus", "gpus", "world_size", "batch", "global_batch", "length", "size"],
  tiles: (cases) => [
    extreme("Best throughput", cases, part.throughput, "highest"), extreme("Shortest step", cases, part.stepTime, "lowest"), extreme("Lowest loss", cases, part.loss, "lowest"),
  ],
  charts: (cases, x) => [
    ...[part.loss, perplexity, part.throughput, part.memory].flatMap((pick) => curves(cases, pick)),
    ...[part.throughput, part.efficiency, part.stepTime, part.memory, part.utilisation].flatMap((pick) => against(cases, pick, x)),
  ],
  advice: ["Training steps appear here: our own, a Python function, and logs of Megatron, torchtitan, Transformers and MLPerf.", "gatehouse run --quick training distributed", "gatehouse ingest train.log"],
});

const inference = {
  title: "Inference",
  beside: (view: View) => tabs(view, [["inference", "Direct"], ["serving", "Serving"]]),
  tiles: (cases: Case[]) => [
    extreme("Best time to first token", cases, part.firstToken, "lowest"), extreme("Lowest latency", cases, part.latency, "lowest"),
    extreme("Best throughput", cases, part.throughput, "highest"),
  ],
};

export const inferencePage = kindPage({
  ...inference,
  along: ["batch", "length", "input_tokens", "depth", "size"],
  charts: (cases, x) => [
    ...[part.throughput, part.latency, part.firstToken, part.perToken, part.memory].flatMap((pick) => against(cases, pick, x)), ...percentiles(cases),
  ],
  advice: ["Models that are called directly appear here: our own, llama-bench, MLPerf and vLLM’s offline benchmarks.", "gatehouse run --quick inference", "gatehouse ingest llama-bench.json"],
});

export const servingPage = kindPage({
  ...inference,
  along: ["concurrency", "rate", "request_rate", "qps", "batch"],
  charts: (cases, x) => [
    ...[part.firstToken, part.latency, part.tailLatency, part.perToken, part.throughput, part.memory].flatMap((pick) => against(cases, pick, x)),
    ...oneAgainstOther(cases, (one) => part.latency(one) ?? part.perToken(one), part.throughput, x), ...percentiles(cases),
  ],
  advice: ["Servers under load appear here: the serving suite, and the results of vLLM’s and SGLang’s clients.", "gatehouse ingest vllm-serve.json"],
});

export const operatorsPage = kindPage({
  title: "Operators",
  along: ["size", "n", "Elements"],
  tiles: (cases) => [
    extreme("Peak compute", cases, part.flops, "highest"), extreme("Peak bandwidth", cases, part.bandwidth, "highest"), extreme("Lowest latency", cases, part.latency, "lowest"),
  ],
  charts: (cases, x) => [part.latency, part.flops, part.bandwidth].flatMap((pick) => against(cases, pick, x)),
  advice: ["Kernels and operators appear here: our own, nvbench and InfiniMetrics.", "gatehouse run --quick operators", "gatehouse ingest nvbench.json"],
});
