package render

import (
	"fmt"

	"gatehouse/warehouse/result"
)

// Point is one variant, in percent, seconds and bytes.
type Point struct {
	Method   string       `json:"method"`
	Label    string       `json:"label"`
	Accuracy float64      `json:"accuracy"`
	Latency  float64      `json:"latency"`
	Size     float64      `json:"size"`
	Memory   float64      `json:"memory"`
	Curve    result.Curve `json:"curve,omitzero"` // of its accuracy, if it was trained from the start
}

func variantName(params result.Params) string {
	switch params["method"] {
	case "quantization":
		return params["bits"] + " bits"
	case "pruning":
		return params["sparsity"] + " pruned"
	case "distillation":
		return "distilled student"
	case "student":
		return "student alone"
	}
	return params["method"]
}

func compressionTables(cases []result.Case) (tables []Table) {
	for _, g := range result.GroupsOf(cases, "method", "bits", "sparsity") {
		t := Table{Title: "Quality against cost", Subject: subjectOf(g), Columns: []string{"variant", "accuracy", "latency", "speed", "size", "peak memory"}}
		for _, c := range g.Cases {
			name := variantName(c.Params)
			switch accuracy, measured := c.Metrics["accuracy"]; {
			case !measured:
			case accuracy.Value == nil:
				t.addFailure(name, accuracy, name)
			default:
				t.Rows = append(t.Rows, []string{name, fmt.Sprintf("%.1f%%", *accuracy.Value), shownMetric(c, "forward_latency"),
					speedup(c.Metrics["speedup"]), shownMetric(c, "model_size"), shownMetric(c, "peak_memory")})
				t.Points = append(t.Points, Point{c.Params["method"], name, *accuracy.Value,
					c.Value("forward_latency"), c.Value("model_size"), c.Value("peak_memory"), accuracy.Curve})
			}
		}
		t.note("Speed is against the original, turn by turn, with 95% intervals. Fewer bytes are faster only where a kernel makes them so.")
		tables = append(tables, t)
	}
	return tables
}
