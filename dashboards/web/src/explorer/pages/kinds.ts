import type { Picker } from "../cases";
import { tabs } from "../controls";
import { oneAgainstOther, percentiles } from "../charts";
import type { Kind } from "../kindpage";
import * as part from "../parts";
import type { Tiles } from "../tiles";
import type { View } from "../view";

const communication: Kind = {
  title: "Communication",
  along: ["size", "ranks"],
  // Collectives move different amounts, so each line has figures of its own. So many would push the charts off the screen.
  tiles(of) {
    const [lines, ofRun] = [of.lines(), [...of.duration(), ...of.memory()]];
    const averages = lines.flatMap((line) => of.average("Average latency", part.latency, line));
    return lines.length > 1
      ? [[], lines.flatMap((line) => of.extreme("highest", part.bandwidth, line)), averages, ofRun]
      : [[...of.extreme("highest", part.bandwidth), ...(lines.length > 0 ? averages : of.extreme("lowest", part.latency)), ...ofRun]];
  },
  size: "message size",
  values: [part.bandwidth, part.latency],
  advice: ["Collectives and links appear here: our own, nccl-tests, OSU, perftest, nvbandwidth and InfiniMetrics.", "gatehouse run --quick collectives", "gatehouse ingest all_reduce.log"],
};

/** A language model that reports no perplexity has e to its loss. */
const perplexity: Picker = (one) => {
  const loss = part.loss(one);
  const derivable = loss?.curve && one.results.some(({ unit }) => unit.startsWith("tokens/"));
  return part.perplexity(one) ?? (derivable && loss.curve
    ? { ...loss, metric: "derived_perplexity", unit: "", curve: { ...loss.curve, y: loss.curve.y.map(Math.exp) } }
    : undefined);
};

const training: Kind = {
  title: "Training",
  along: ["ranks", "num_gpus", "gpus", "world_size", "batch", "global_batch", "length", "size"],
  tiles: (of) => [[...of.extreme("highest", part.throughput), ...of.extreme("lowest", part.stepTime), ...of.extreme("lowest", part.finalLoss), ...of.memory()]],
  curves: [part.loss, perplexity, part.throughput, part.memory],
  values: [part.throughput, part.efficiency, part.stepTime, part.memory, part.utilisation],
  advice: ["Training steps appear here: our own, a Python function, and logs of Megatron, torchtitan, Transformers and MLPerf.", "gatehouse run --quick training distributed", "gatehouse ingest train.log"],
};

const calling = {
  title: "Inference",
  beside: (view: View) => tabs(view, [["inference", "Direct"], ["serving", "Serving"]]),
  tiles: (of: Tiles) => [[...of.extreme("lowest", part.firstToken), ...of.extreme("lowest", part.latency), ...of.extreme("highest", part.throughput), ...of.memory()]],
};

const inference: Kind = {
  ...calling,
  along: ["batch", "length", "input_tokens", "depth", "size"],
  values: [part.throughput, part.latency, part.firstToken, part.perToken, part.memory],
  more: percentiles,
  advice: ["Models that are called directly appear here: our own, llama-bench, MLPerf and vLLM’s offline benchmarks.", "gatehouse run --quick inference", "gatehouse ingest llama-bench.json"],
};

const serving: Kind = {
  ...calling,
  along: ["concurrency", "rate", "request_rate", "qps", "batch"],
  values: [part.firstToken, part.latency, part.tailLatency, part.perToken, part.throughput, part.memory],
  more: (cases, x) => [...oneAgainstOther(cases, (one) => part.latency(one) ?? part.perToken(one), part.throughput, x), ...percentiles(cases)],
  advice: ["Servers under load appear here: the serving suite, and the results of vLLM’s and SGLang’s clients.", "gatehouse ingest vllm-serve.json"],
};

const operators: Kind = {
  title: "Operators",
  along: ["size", "n", "Elements"],
  tiles: (of) => [[...of.extreme("highest", part.flops), ...of.extreme("highest", part.bandwidth), ...of.extreme("lowest", part.latency), ...of.memory()]],
  values: [part.latency, part.flops, part.bandwidth],
  advice: ["Kernels and operators appear here: our own, nvbench and InfiniMetrics.", "gatehouse run --quick operators", "gatehouse ingest nvbench.json"],
};

export const kindsByPage = { communication, training, inference, serving, operators };
