package formats

// gpuFormats are the outputs of GPU, network and machine-learning benchmarks.
var gpuFormats = []format{
	{"nccl-tests logs", "nccl-tests", isNCCLLog, parseNCCLLog},
	{"rccl-tests CSV", "nccl-tests", isRCCLTable, parseRCCLTable},
}
