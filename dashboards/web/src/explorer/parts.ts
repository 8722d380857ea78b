// The parts that metrics play, under the names that our suites and other tools give them.
import { picker } from "./cases";

const seconds = /^s$/;
const any = /(?:)/;

/** The telemetry that stands in where a benchmark reports no memory of its own. */
export const gpuMemorySignal = "memory_used_bytes";

export const bandwidth = picker(/^B\/s$/, /^bus/i, /^bandwidth$/i, /^(?!.*by_size)/);
export const latency = picker(seconds, /^(e2e_|forward_|direct_)?latency(_p50)?$/i, /^time$/i, /latency_(mean|avg)|(mean|avg)_latency/i, /^(?!.*by_size).*latency/i);
export const duration = picker(seconds, /^duration$/i);
export const flops = picker(/^FLOP\/s$/, any);
export const throughput = picker(/^(?!(B|FLOP)\/).*\/s(\/\w+)?$/, /^(output_)?throughput$/i, /^(output_)?tokens_per/i, /^(total|sample)_throughput$/i, any);
export const memory = picker(/^B$/, /peak.*(mem|vram)/i, /mem|vram/i);
export const stepTime = picker(seconds, /step_time|train_step|iteration_time/i, /^latency$/i, /^time(_to_train)?$/i);
export const loss = picker(any, /^(train_)?loss$/i, /loss$/i);
export const perplexity = picker(any, /^(perplexity|ppl)$/i);
export const efficiency = picker(any, /scaling_efficiency/i);
export const utilisation = picker(any, /^mfu$/i);
export const firstToken = picker(seconds, /^(ttft(_p50)?|time_to_first_token)$/i, /ttft_mean/i, /ttft/i);
export const perToken = picker(seconds, /^(tpot(_p50)?|time_per_token)$/i, /^itl_p50$/i, /tpot_mean|itl_mean/i);
export const tailLatency = picker(seconds, /^latency_p99$/i, /^ttft_p99$/i, /^latency_p9/i);
