package formats

import (
	"cmp"

	"gatehouse/warehouse/formats/internal/nccl"
	"gatehouse/warehouse/result"
)

func isNCCLLog(in *input) bool {
	return in.has("#") && nccl.Header.MatchString(in.content)
}

func parseNCCLLog(in *input) ([]result.Run, error) {
	return nccl.ParseLog(cmp.Or(in.options.Benchmark, in.name), in.content, in.warn)
}
