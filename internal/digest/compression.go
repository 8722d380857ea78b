package digest

import (
	"fmt"

	"gatehouse/warehouse/result"
)

// TradeOff is a model's variants, to be plotted as quality against cost.
type TradeOff struct {
	Title  string  `json:"title"`
	Points []Point `json:"points"`
}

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

func variantsOf(cases []figures) []group { return groupsOf(cases, "method", "bits", "sparsity") }

// TradeOffs returns one for each model that was compressed.
func TradeOffs(results []result.Result) (found []TradeOff) {
	for _, g := range variantsOf(casesOf(results, "compression/")) {
		t := TradeOff{Title: g.title()}
		for _, c := range g.cases {
			if c.metrics["accuracy"].Value != nil && min(c.value("forward_latency"), c.value("model_size"), c.value("peak_memory")) > 0 {
				t.Points = append(t.Points, Point{c.params["method"], variantName(c.params), c.value("accuracy"),
					c.value("forward_latency"), c.value("model_size"), c.value("peak_memory"), c.metrics["accuracy"].Curve})
			}
		}
		if len(t.Points) > 1 {
			found = append(found, t)
		}
	}
	return found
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
	for _, g := range variantsOf(cases) {
		t := Table{Title: "Quality against cost: " + g.title(), Columns: []string{"variant", "accuracy", "latency", "speed", "size", "peak memory"}}
		for _, c := range g.cases {
			name := variantName(c.params)
			switch accuracy, measured := c.metrics["accuracy"]; {
			case !measured:
			case accuracy.Value == nil:
				t.addFailure(name, accuracy, name)
			default:
				t.Rows = append(t.Rows, []string{name, fmt.Sprintf("%.1f%%", *accuracy.Value), c.shown("forward_latency"),
					speedup(c.metrics["speedup"]), c.shown("model_size"), c.shown("peak_memory")})
			}
		}
		t.note("Speed is against the original, turn by turn, with 95% intervals. Fewer bytes are faster only where a kernel makes them so.")
		tables = append(tables, t)
	}
	return tables
}
