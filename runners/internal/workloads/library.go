package workloads

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/native/bench"
	"gatehouse/warehouse/text"
)

const torchvision, transformers = "torchvision", "transformers"

// patch is the side of an image's token, in pixels.
const patch = 16

const largestConfig = 8 << 20 // those of classifiers list every label

// families are the built-in architectures of torchvision and transformers.
var families = []model{
	{name: "bert", library: transformers, counted: "tokens", text: true, splits: true},
	{name: "gpt", library: transformers, counted: "tokens", text: true},
	{name: "t5", library: transformers, counted: "tokens", text: true},
	{name: "resnet", library: torchvision, counted: "images", images: true},
	{name: "vit", library: torchvision, counted: "images", images: true, patched: true},
	{name: "efficientnet", library: torchvision, counted: "images", images: true},
	{name: "clip", library: transformers, counted: "images", text: true, images: true, patched: true},
	{name: "text-to-image", library: transformers, counted: "images", text: true, images: true, patched: true},
}

var (
	// Only the worker can list torchvision's models, but all of their names look like this.
	torchvisionName = regexp.MustCompile(`^([a-z]+[0-9_][a-z0-9_]*|alexnet|googlenet)$`)
	configPath      = regexp.MustCompile(`(?i)/|\.json$`)
)

// validateModels checks the models, and the keys that shape them. own are the
// suite's models besides the libraries'.
func (r Request) validateModels(own []model) error {
	known := namesOf(slices.Concat(own, families))
	for _, name := range r.Models {
		if name = canonical(name); !slices.Contains(known, name) && !configPath.MatchString(name) && !torchvisionName.MatchString(name) {
			return fmt.Errorf("models has %q: %s It also takes a name in torchvision, such as resnet50, or the path of a config.json",
				name, strings.Replace(display.Hint(name, known)+".", "?.", "?", 1))
		}
	}
	if len(r.ImageSizes) > 0 && (slices.Min(r.ImageSizes) < 2*patch || slices.Max(r.ImageSizes) > 8192) {
		return errors.New("image_sizes are the pixels to a side: give numbers from 32 to 8192")
	}
	return errors.Join(bench.Among("sizes", r.Sizes, bench.Sizes()...), bench.Among("types", r.Types, "fp32", "bf16"))
}

func canonical(name string) string {
	if configPath.MatchString(name) {
		return strings.TrimSpace(name)
	}
	return strings.ToLower(strings.TrimSpace(name))
}

// chosenModels looks up the request's models, or else the usual ones. It reads
// files, which a suite's setup may have written.
func (r Request) chosenModels(own []model, usual ...string) (found []model, err error) {
	known := slices.Concat(own, families)
	for _, name := range bench.Chosen(r.Models, usual...) {
		name = canonical(name)
		m := model{name: name, library: torchvision, counted: "images", images: true, fixed: true}
		if i := slices.Index(namesOf(known), name); i >= 0 {
			m = known[i]
		} else if configPath.MatchString(name) {
			if m, err = r.readConfig(name); err != nil {
				return nil, err
			}
		}
		if slices.Contains(namesOf(found), m.name) {
			return nil, fmt.Errorf("two of models would be called %s: list it once, or rename a config's file or folder", m.name)
		}
		found = append(found, m)
	}
	return found, r.checkShapes(found)
}

// checkShapes refuses a key that would change none of the models.
func (r Request) checkShapes(found []model) error {
	switch {
	case len(r.Lengths) > 0 && !slices.ContainsFunc(found, func(m model) bool { return m.text }):
		return errors.New("lengths applies to models of text: leave it out")
	case len(r.ImageSizes) > 0 && !slices.ContainsFunc(found, func(m model) bool { return m.images }):
		return errors.New("image_sizes applies to the libraries' models of images, such as resnet: leave it out")
	case len(r.Sizes) > 0 && !slices.ContainsFunc(found, func(m model) bool { return !m.fixed }):
		return errors.New("a config.json or a name in torchvision has one size: leave sizes out")
	}
	for _, m := range found {
		if i := slices.IndexFunc(r.ImageSizes, func(side int) bool { return side%patch != 0 }); m.patched && i >= 0 {
			return fmt.Errorf("image_sizes has %d, which %s cannot cut into patches: give a multiple of %d", r.ImageSizes[i], m.name, patch)
		}
	}
	return nil
}

// readConfig takes a config.json of Hugging Face, or the folder that holds one.
func (r Request) readConfig(given string) (model, error) {
	path := filepath.Clean(given)
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Dir, path)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "config.json")
	}
	file, err := os.Open(path)
	if err != nil {
		return model{}, fmt.Errorf("models has %q: %w. Nothing is downloaded: save the model's config.json in the checkout, and give its path", given, err)
	}
	defer file.Close()
	content, err := text.Read(file, largestConfig)
	if err != nil {
		return model{}, text.InFile(given, err)
	}
	var fields map[string]any
	if syntax, wrong := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(withoutInfinities(content)), &fields)); wrong {
		return model{}, text.InFile(given, text.Errorf(text.LineAt(content, min(int(syntax.Offset), len(content))), "this is not JSON: %v", syntax))
	}
	if kind, _ := fields["model_type"].(string); kind == "" {
		return model{}, fmt.Errorf("%s has no model_type: give the config.json of a model of transformers", given)
	}
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return fields[key] != nil })
	}
	m := model{name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), library: transformers, counted: "tokens", config: content, fixed: true}
	if m.name == "config" && filepath.Dir(path) != r.Dir { // a checkout's own name varies
		m.name = filepath.Base(filepath.Dir(path))
	}
	m.images = has("image_size", "num_channels", "vision_config")
	m.text = !m.images || has("vocab_size", "text_config")
	if m.images && !m.text || has("logit_scale_init_value") {
		m.counted = "images"
	}
	return m, nil
}

// Python writes and reads these, as in the configs of Mamba 2.
var infinity = regexp.MustCompile(`\bInfinity\b|\bNaN\b`)

func withoutInfinities(content string) string {
	return infinity.ReplaceAllStringFunc(content, func(word string) string { return strings.Repeat("9", len(word)) })
}

// absent says how to install a model's library, with those of the others, if it is missing.
func (r Request) absent(m model, all []model) string {
	if m.library == "" || r.Interpreter.Lacks(m.library) == "" {
		return ""
	}
	var libraries []string
	for _, other := range all {
		if other.library != "" {
			libraries = append(libraries, other.library)
		}
	}
	return r.Interpreter.Lacks(bench.Chosen(libraries)...)
}
