package digest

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

func compressionTables(cases []figures) (tables []Table) {
	for _, g := range groupsOf(cases, "method", "bits", "sparsity") {
		t := Table{Title: "Quality against cost", Subject: g.subject(), Columns: []string{"variant", "accuracy", "latency", "speed", "size", "peak memory"}}
		for _, c := range g.cases {
			name := variantName(c.params)
			switch accuracy, measured := c.metrics["accuracy"]; {
			case !measured:
			case accuracy.Value == nil:
				t.addFailure(name, accuracy, name)
			default:
				t.Rows = append(t.Rows, []string{name, fmt.Sprintf("%.1f%%", *accuracy.Value), c.shown("forward_latency"),
					speedup(c.metrics["speedup"]), c.shown("model_size"), c.shown("peak_memory")})
				t.Points = append(t.Points, Point{c.params["method"], name, *accuracy.Value,
					c.value("forward_latency"), c.value("model_size"), c.value("peak_memory"), accuracy.Curve})
			}
		}
		t.note("Speed is against the original, turn by turn, with 95% intervals. Fewer bytes are faster only where a kernel makes them so.")
		tables = append(tables, t)
	}
	return tables
}
