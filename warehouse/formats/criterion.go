package formats

import (
	"cmp"
	"fmt"

	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/result"
)

// isCriterionMessage accepts a line of `cargo criterion --message-format=json`.
func isCriterionMessage(record jsontree.Value) bool {
	return record.Get("reason").Text() == "benchmark-complete" && record.Has("id")
}

func parseCriterionMessages(in *input) ([]result.Run, error) {
	messages, err := in.records(isCriterionMessage)
	if err != nil {
		return nil, err
	}
	var b runBuilder
	for _, message := range messages {
		res := rustResult(result.Series{Benchmark: message.Get("id").Text()}, cmp.Or(message.Get("unit").Text(), "ns"))
		res.Value = numberIn(message.Get("typical", "estimate"), message.Get("mean", "estimate"))
		res.Samples = perIteration(message.Get("measured_values"), message.Get("iteration_count"))
		b.add(res)
	}
	return b.appendTo(nil)
}

func perIteration(totals, iterations jsontree.Value) (samples []float64) {
	counts := iterations.Numbers()
	for i, total := range totals.Numbers() {
		if i < len(counts) && counts[i] >= 1 {
			samples = append(samples, total/counts[i])
		}
	}
	return samples
}

// isCriterionEstimates accepts an estimates.json under target/criterion.
func isCriterionEstimates(record jsontree.Value) bool {
	return record.Get("mean").Has("point_estimate") && record.Has("median")
}

func fillFromCriterionEstimates(in *input, estimates jsontree.Value, b *runBuilder) {
	beside := func(name string) jsontree.Value {
		content, err := in.sibling(name)
		b.refuseEncoding(err)
		if values, err := jsontree.Find(content); err == nil && len(values) > 0 {
			return values[0]
		}
		return jsontree.Value{}
	}
	name := beside("benchmark.json").Get("full_id").Text()
	if name == "" {
		b.err = cmp.Or(b.err, fmt.Errorf("%w without the benchmark.json that Criterion writes beside it", ErrUnknownFormat))
		return
	}
	res, sample := rustResult(result.Series{Benchmark: name}, "ns"), beside("sample.json")
	// The slope, where there is one, is the figure that Criterion prints.
	res.Value = numberIn(estimates.Get("slope", "point_estimate"), estimates.Get("mean", "point_estimate"))
	res.Samples = perIteration(sample.Get("times"), sample.Get("iters"))
	b.add(res)
}
