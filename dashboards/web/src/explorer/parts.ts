// The parts that metrics play, under the names that our suites and other tools give them.
import { number } from "../kit/units";
import { exactly, type Picker, picker } from "./cases";

const seconds = /^s$/;
const any = /(?:)/;

/** The telemetry that stands in where a benchmark reports no memory of its own. */
export const gpuMemorySignal = "memory_used_bytes";

/** A time that restates a throughput is how long the whole test took, and neither a latency nor a step. */
const withoutDuration = (pick: Picker): Picker => (one) =>
  pick({ ...one, results: one.results.filter(({ metric, restates }) => metric !== "time" || !restates?.includes("throughput")) });

export const bandwidth = picker(/^B\/s$/, /^bus/i, /^bandwidth$/i, /^(?!.*by_size)/);
export const latency = withoutDuration(picker(seconds, /^(e2e_|forward_|direct_)?latency(_p50)?$/i, /^time$/i, /latency_(mean|avg)|(mean|avg)_latency/i, /^(?!.*by_size).*latency/i));
export const duration = picker(seconds, /^duration$/i);
export const flops = picker(/^FLOP\/s$/, any);
export const throughput = picker(/^(?!(B|FLOP)\/).*\/s(\/\w+)?$/, /^overall_throughput$/, /^(output_)?throughput$/i, /^(output_)?tokens_per/i, /^(total|sample)_throughput$/i, any);
export const memory = picker(/^B$/, /peak.*(mem|vram)/i, /^(?!.*shared).*(mem|vram)/i);
export const loss = picker(any, /^(train[_/])?loss(\/train)?$/i, /loss$/i, /^loss\//i);
export const perplexity = picker(any, /^(perplexity|ppl)$/i);
export const efficiency = picker(any, /scaling_efficiency/i);
export const utilisation = picker(any, /^mfu$/i);
export const firstToken = picker(seconds, /^(ttft(_p50)?|time_to_first_token)$/i, /ttft_mean/i, /ttft/i);
export const perToken = picker(seconds, /^(tpot(_p50)?|time_per_token)$/i, /^itl_p50$/i, /tpot_mean|itl_mean/i);
export const tailLatency = picker(seconds, /^latency_p99$/i, /^ttft_p99$/i, /^latency_p9/i);

const loggedStepTime = picker(seconds, /step_time|train_step|iteration_time/i, /^latency$/i);
const anyTime = withoutDuration(picker(seconds, /^time(_to_train)?$/i));

/** Transformers' Trainer reports steps a second, and no step's time. */
export const stepTime: Picker = (one) => {
  const rate = exactly("step_throughput")(one);
  const inverse = rate?.value ? { metric: "step_time", unit: "s", better: "lower" as const, outcome: rate.outcome, value: 1 / rate.value, statistic: `mean, from ${number(rate.value)} steps/s` } : undefined;
  return loggedStepTime(one) ?? inverse ?? anyTime(one);
};

/** The end of the loss curve, which need not be its lowest point. */
export const finalLoss: Picker = (one) => {
  const result = loss(one);
  const [x, y] = [result?.curve?.x.at(-1), result?.curve?.y.at(-1)];
  if (!result || result.value === null || x === undefined || y === undefined) {
    return result;
  }
  return { ...result, metric: `final_${result.metric.toLowerCase()}`, value: y, statistic: `at ${result.curve?.axis ?? "step"} ${x.toLocaleString("en")}` };
};
