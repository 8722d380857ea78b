package workloads

import (
	"strconv"

	"gatehouse/native/bench"
	"gatehouse/warehouse/result"
)

// model is what planning needs to know of one of the worker's models.
type model struct {
	name         string
	library      string // the package that has it; empty: the worker does
	counted      string // "tokens" or "images"
	text, images bool   // lengths and image_sizes apply
	patched      bool   // its images are cut into patches
	splits       bool   // tensor parallelism applies
	fixed        bool   // it has one size, and its own length and size of images
	config       string // the text of its config.json
	defaults     *defaults
}

// point is one shape of a model's work. What does not apply, or is left to the model, is zero.
type point struct {
	size                string
	batch, length, side int
}

type defaults struct{ quick, cpu, gpu point }

var (
	ownModels = []model{
		{name: "gpt-mini", counted: "tokens", text: true, splits: true,
			defaults: &defaults{point{"tiny", 4, 32, 0}, point{"small", 4, 128, 0}, point{"large", 16, 512, 0}}},
		{name: "resnet18", counted: "images",
			defaults: &defaults{point{"tiny", 8, 0, 0}, point{"small", 8, 0, 0}, point{"large", 256, 0, 0}}},
		{name: "wide-transformer", counted: "tokens", text: true, splits: true,
			defaults: &defaults{point{"tiny", 4, 16, 0}, point{"small", 4, 32, 0}, point{"large", 16, 256, 0}}},
	}
	libraryDefaults = defaults{point{"tiny", 4, 32, 32}, point{"small", 4, 128, 128}, point{"medium", 64, 256, 224}}
)

func namesOf(models []model) (names []string) {
	for _, m := range models {
		names = append(names, m.name)
	}
	return names
}

// usual is the model's default point.
func (m model) usual(r Request, device string) point {
	d := libraryDefaults
	if m.defaults != nil {
		d = *m.defaults
	}
	p := forDevice(r, device, d.quick, d.cpu, d.gpu)
	if m.fixed {
		return point{batch: p.batch}
	}
	return p
}

func forDevice[T any](r Request, device string, quick, onCPU, onGPU T) T {
	switch {
	case r.Quick:
		return quick
	case device == cpu:
		return onCPU
	}
	return onGPU
}

// points combines the user's choices with the model's defaults.
func (m model) points(r Request, device string, batches []int) (points []point) {
	own := m.usual(r, device)
	for _, size := range where(!m.fixed, bench.Chosen(r.Sizes, own.size)) {
		for _, batch := range batches {
			for _, length := range where(m.text, bench.Chosen(r.Lengths, own.length)) {
				for _, side := range where(m.images, bench.Chosen(r.ImageSizes, own.side)) {
					points = append(points, point{size, batch, length, side})
				}
			}
		}
	}
	return points
}

// where returns the values if they apply, and else one zero.
func where[T any](applies bool, values []T) []T {
	if applies {
		return values
	}
	return make([]T, 1)
}

// recipe is the worker's Recipe.
type recipe struct {
	Model    string  `json:"model"`
	Borrowed bool    `json:"borrowed"`
	Config   string  `json:"config"`
	Size     string  `json:"size"`
	Type     string  `json:"type"`
	Batch    int     `json:"batch"`
	Length   int     `json:"length"`
	Side     int     `json:"side"`
	Mode     string  `json:"mode"`
	SlowRank int     `json:"slow_rank"`
	SlowBy   float64 `json:"slow_by"`
	Training
}

func (m model) recipe(p point, precision string) recipe {
	return recipe{Model: m.name, Borrowed: m.library != "", Config: m.config, Size: p.size, Type: precision,
		Batch: p.batch, Length: p.length, Side: p.side, Mode: "single"}
}

// params name the shape of the work.
func (how recipe) params() result.Params {
	params := result.Params{"rev": revision}
	for name, value := range map[string]string{"size": how.Size, "type": how.Type,
		"batch": strconv.Itoa(how.Batch), "length": strconv.Itoa(how.Length), "image_size": strconv.Itoa(how.Side)} {
		if value != "" && value != "0" {
			params[name] = value
		}
	}
	return params
}

func (r Request) precisions(device string) []string {
	return bench.Chosen(r.Types, forDevice(r, device, "fp32", "fp32", "bf16"))
}
