package formats

import (
	"strings"

	"gatehouse/warehouse/formats/internal/nccl"
	"gatehouse/warehouse/result"
)

func isNCCLLog(content string) bool {
	return strings.Contains(content, "#") && nccl.Header.MatchString(content)
}

func parseNCCLLog(in input) ([]result.Run, error) {
	return nccl.ParseLog(in.name, in.content, in.warn)
}
