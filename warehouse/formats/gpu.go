package formats

// gpuFormats are the outputs of GPU, network and machine-learning benchmarks.
var gpuFormats = []format{
	{"PyTorch's benchmark records", "pytorch-benchmark", isPyTorchBenchmark, parsePyTorchBenchmark},
	{"InfiniMetrics JSON", "infinimetrics", isInfiniMetrics, parseInfiniMetrics},
	{"nvbench JSON", "nvbench", isNVBench, parseNVBench},
	{"nccl-tests and rccl-tests JSON", "nccl-tests", isNCCLJSON, parseNCCLJSON},
	{"vLLM and SGLang serving JSON", "vllm", isServingJSON, parseServingJSON},
	{"vLLM and SGLang printed results", "vllm", isServingLog, parseServingLog},
	{"vLLM throughput and latency results", "vllm", isVLLMOffline, parseVLLMOffline},
	{"llama-bench JSON and CSV", "llama-bench", isLlamaBench, parseLlamaBench},
	{"llama-bench tables", "llama-bench", isLlamaTable, parseLlamaTable},
	{"MLPerf Inference summaries", "mlperf", isMLPerfSummary, parseMLPerfSummary},
	{"MLPerf Training logs", "mlperf", isMLPerfLog, parseMLPerfLog},
	{"Megatron-LM logs", "megatron", isMegatron, parseMegatron},
	{"torchtitan logs", "torchtitan", isTorchtitan, parseTorchtitan},
	{"Hugging Face Trainer results and logs", "huggingface", isTrainer, parseTrainer},
	{"nccl-tests logs", "nccl-tests", isNCCLLog, parseNCCLLog},
	{"rccl-tests CSV", "nccl-tests", isRCCLTable, parseRCCLTable},
	{"perftest", "perftest", isPerftest, parsePerftest},
	{"nvbandwidth", "nvbandwidth", isNVBandwidth, parseNVBandwidth},
	{"OSU Micro-Benchmarks", "osu", isOSU, parseOSU},
	{"InfiniMetrics curves", "infinimetrics", isInfiniCurve, parseInfiniCurve},
	{"ethtool counters", "", isEthtool, refuseEthtool},
}
