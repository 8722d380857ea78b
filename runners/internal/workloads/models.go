package workloads

import "slices"

// model is what planning needs to know of one of the worker's models.
type model struct {
	name            string
	counted         string // "tokens" or "images"
	splits          bool   // tensor parallelism applies
	quick, cpu, gpu point  // its defaults
}

// point is one shape of a model's work. Only texts have a length.
type point struct {
	size          string
	batch, length int
}

var (
	sizes  = []string{"tiny", "small", "medium", "large"}
	models = []model{
		{"gpt-mini", "tokens", true, point{"tiny", 4, 32}, point{"small", 4, 128}, point{"large", 16, 512}},
		{"resnet18", "images", false, point{"tiny", 8, 0}, point{"small", 8, 0}, point{"large", 256, 0}},
		{"wide-transformer", "tokens", true, point{"tiny", 4, 16}, point{"small", 4, 32}, point{"large", 16, 256}},
	}
)

func modelNames() (names []string) {
	for _, m := range models {
		names = append(names, m.name)
	}
	return names
}

func modelNamed(name string) model { return models[slices.Index(modelNames(), name)] }

func (m model) isText() bool { return m.cpu.length > 0 }

// points combines the user's choices with the model's defaults.
func (m model) points(r Request, device string, ranks int) (points []point) {
	own := m.gpu
	switch {
	case r.Quick:
		own = m.quick
	case device == cpu:
		own = m.cpu
	}
	// The default grows to suit any number of ranks. Batch normalisation needs two images on each.
	share := (own.batch + ranks - 1) / ranks
	lengths := chosen(r.Lengths, own.length)
	if !m.isText() {
		share, lengths = max(share, 2), []int{0}
	}
	for _, size := range chosen(r.Sizes, own.size) {
		for _, batch := range chosen(r.Batches, share*ranks) {
			for _, length := range lengths {
				points = append(points, point{size, batch, length})
			}
		}
	}
	return points
}
