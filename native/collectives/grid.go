package collectives

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatehouse/native/bench"
)

// Grid is the user's choice of what to measure. An empty field means the default.
type Grid struct {
	collectives []Collective
	types       []Type
	sizes       []int
}

var aliases = map[string]string{
	"all_to_all": "alltoall", "send_recv": "sendrecv",
	"fp16": "half", "fp32": "float", "fp64": "double", "bf16": "bfloat16",
}

// ParseGrid reads names and sizes as they are written in a suite's settings.
func ParseGrid(collectives, types, sizes []string) (grid Grid, err error) {
	if grid.collectives, err = lookUp[Collective]("collectives", collectives, collectiveNames); err != nil {
		return grid, err
	}
	if grid.types, err = lookUp[Type]("types", types, typeNames); err != nil {
		return grid, err
	}
	for _, text := range sizes {
		size, err := parseSize(text)
		if err != nil {
			return grid, err
		}
		grid.sizes = append(grid.sizes, size)
	}
	slices.Sort(grid.sizes)
	return grid, nil
}

func lookUp[T ~int](key string, written, known []string) ([]T, error) {
	var found []T
	for _, word := range written {
		name := strings.ToLower(word)
		if usual, ok := aliases[name]; ok {
			name = usual
		}
		index := slices.Index(known, name)
		if index < 0 {
			return nil, bench.Among(key, []string{word}, known...)
		}
		if !slices.Contains(found, T(index)) {
			found = append(found, T(index))
		}
	}
	return found, nil
}

const largestSize = 1 << 40

var sizePattern = regexp.MustCompile(`^([1-9][0-9]*) ?(?:([KMG])(?:I?B)?|B?)$`)

// parseSize takes K, M and G as powers of 1024, as nccl-tests does.
func parseSize(text string) (int, error) {
	if match := sizePattern.FindStringSubmatch(strings.ToUpper(text)); match != nil {
		shift := map[string]int{"K": 10, "M": 20, "G": 30}[match[2]]
		if number, err := strconv.Atoi(match[1]); err == nil && number <= largestSize>>shift {
			return number << shift, nil
		}
	}
	return 0, fmt.Errorf("sizes has %q: give a whole number of bytes from 1 to 1024GiB, such as 4096, 64KiB or 1GiB", text)
}
