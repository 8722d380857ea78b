package formats

import (
	"cmp"
	"errors"

	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/formats/internal/nccl"
	"gatehouse/warehouse/result"
)

func isNCCLLog(in *input) bool {
	return in.has("#") && nccl.Header.MatchString(in.content)
}

func parseNCCLLog(in *input) ([]result.Run, error) {
	return nccl.ParseLog(cmp.Or(in.options.Benchmark, in.name), in.content, in.warn)
}

func isNCCLJSON(in *input) bool {
	return in.has(`"nccl_version"`, `"busBw"`) && in.hasRecord(nccl.IsRecord)
}

func parseNCCLJSON(in *input) ([]result.Run, error) {
	records, broken := in.records(nccl.IsRecord)
	cutOff := errors.Is(broken, jsontree.ErrCutOff)
	if broken != nil && !cutOff {
		return nil, broken
	}
	return nccl.ParseJSON(in.name, records, cutOff)
}
