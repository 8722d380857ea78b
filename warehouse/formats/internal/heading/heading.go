// Package heading tells what a column holds from the words and the unit in its heading.
package heading

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"gatehouse/warehouse/result"
)

// Kind is what a heading announces.
type Kind int

// A Statistic, such as "mean", is a measurement if a unit is known from elsewhere.
// An Aside is a count of repeats, a spread or a note.
const (
	Unclear Kind = iota
	Setting
	Measure
	Statistic
	Aside
)

// Heading is what a column's title says.
type Heading struct {
	Kind   Kind
	Name   string // in lower case, without the unit
	Unit   string
	Better result.Direction
}

func set(words string) func(string) bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return func(word string) bool { return members[word] }
}

var (
	isHigher = set(`throughput thrpt tput bandwidth bw algbw busbw goodput speed accuracy acc mfu hfu efficiency
		qps rps tps fps iops flops gflops tflops gops tops`)
	isTime   = set("latency lat time duration elapsed runtime walltime ttft tpot itl e2el")
	isPace   = set("latency duration elapsed runtime step throughput ttft tpot")
	isGain   = set("speedup saved savings improvement")
	isMemory = set("memory mem vram rss")
	isSpare  = set("free available")
	isHeld   = set("peak allocated reserved")
	isCost   = set("loss perplexity ppl")
	// These make a setting even of "target_latency_ms".
	isDemand  = set("target timeout limit budget threshold slo sla capacity interval fraction")
	isSetting = set(`batch batchsize bs mbs gbs seq seqlen sequence len length ctx context size shape dim dims hidden heads layers width height depth
		gpu gpus ngpus node nodes nnodes rank ranks world thread threads nthreads worker workers procs processes cores replicas clients concurrency
		tp pp dp ep cp model mode precision dtype bits quant quantization backend device framework engine algo algorithm layout dataset lr isl osl`)
	isDimension   = set("m n k b request_rate learning_rate max_tokens max_new_tokens num_prompts num_requests gpu_memory_utilization gpu_mem_util")
	isMessageSize = set("msg message buffer block chunk payload")
	isSpread      = set("std stdev stddev sd stderr sem variance var cv ci iqr mad deviation")
	isAside       = set(`id index idx row rep repeat repetition trial sample iter iteration step epoch seed attempt
		note notes remark remarks comment comments description host hostname url path log
		run_id job_id uuid build_id warmup_iters warmup_steps num_warmup repeats repetitions`)
	isCount     = set(`batch batchsize bs mbs gbs seq seqlen len length ctx context size hidden tokens isl osl m n k gpus ranks threads concurrency prompts requests`)
	isStatistic = regexp.MustCompile(`^(mean|avg|average|median|min|max|p\d+)$`).MatchString
	isRateOf    = set(`tok toks token tokens sample samples img imgs image images req reqs requests ops it iters steps items
		seq seqs sequences sentences frames queries examples elements bytes kb mb gb tb kib mib gib flop flops gflop gflops tflop tflops`)
	// These are units to result.ParseUnit, but mostly something else in a heading.
	isNoSuffix = set("min h b bit bits pb")

	bracketed = regexp.MustCompile(`^(.*?\S)[ _]*(?:\(([^()]+)\)|\[([^\[\]]+)\])$`)
	separator = regexp.MustCompile(`[^\pL\pN/%]+`)
)

func words(title string) []string {
	return strings.Fields(separator.ReplaceAllString(strings.ToLower(title), " "))
}

// Whole is a title as a name, unit and all.
func Whole(title string) string { return strings.Join(words(title), "_") }

// Counts reports whether a title is that of a setting which is one whole number.
func Counts(title string) bool { return slices.ContainsFunc(words(title), isCount) }

// IsPace reports whether a metric's name is that of a whole benchmark's time or rate, which cannot be zero.
func IsPace(name string) bool {
	parts := words(name)
	return name == "time" || slices.ContainsFunc(parts, isPace)
}

// IsVersion reports whether a title is that of a program's or a driver's version.
func IsVersion(title string) bool {
	name := words(title)
	return len(name) > 0 && (name[len(name)-1] == "version" && len(name) > 1 && name[0] != "model" || name[len(name)-1] == "driver")
}

// Read works out what a title says.
func Read(title string) Heading {
	name, unit := splitUnit(title)
	h := Heading{Name: strings.Join(name, "_"), Unit: unit}
	has := func(is func(string) bool) bool { return slices.ContainsFunc(name, is) }
	byUnit := result.ParseUnit(unit).Better()
	switch {
	case has(isGain), has(isMemory) && has(isSpare), has(isHigher) && !has(isTime) && !isCostByUnit(name, unit):
		h.Better = result.Higher
	case byUnit == "" && (has(isTime) || has(isMemory) || has(isCost)):
		h.Better = result.Lower
	}
	named, bytes := h.Better != "" || has(isTime) || has(isMemory), result.ParseUnit(unit).Base == "B"
	h.Better = cmp.Or(h.Better, byUnit)
	switch extreme := slices.Contains(name, "min") || slices.Contains(name, "max"); {
	case has(isDemand), isDimension(h.Name):
		h.Kind = Setting
	case has(isSpread), unit == "" && isAside(h.Name), extreme && !has(isMemory) && !bytes && (h.Better != "" || len(name) == 1):
		h.Kind = Aside
	case named, byUnit != "" && !bytes, bytes && has(isHeld):
		h.Kind = Measure
	case bytes && (h.Name == "size" && strings.HasPrefix(strings.ToLower(unit), "b") || has(isMessageSize)):
		h.Kind = Setting
	case bytes: // of a message, or of what was built
	case has(isSetting) && unit != "%" && !slices.Contains(name, "util") && !slices.Contains(name, "utilization"):
		h.Kind = Setting
	case unit != "":
		h.Kind = Measure
	case isStatistic(h.Name):
		h.Kind = Statistic
	}
	return h
}

// isCostByUnit is true of "Speed (ms)", and of "BW (ms)" and "BW memory (MiB)", which are of the backward pass.
// But "throughput_cells_s" and "bw_gb" are rates whose unit was cut short.
func isCostByUnit(name []string, unit string) bool {
	parsed := result.ParseUnit(unit)
	endsRate := unit == "s" && !slices.Contains(name, "bw") && !slices.Contains(name, "speed") ||
		parsed.Base == "B" && (!slices.ContainsFunc(name, isMemory) || !strings.EqualFold(unit, "MiB"))
	return parsed.Better() == result.Lower && !endsRate
}

// splitUnit reads "Latency (ms)", "latency_ms", "tokens/s" and "tokens_per_sec".
func splitUnit(title string) (name []string, unit string) {
	if match := bracketed.FindStringSubmatch(title); match != nil {
		if unit = strings.TrimSpace(match[2] + match[3]); !isStatistic(strings.ToLower(unit)) && !isSpread(strings.ToLower(unit)) {
			return words(match[1]), inLowerCase(unit)
		}
	}
	name = words(title)
	if len(name) == 0 {
		return nil, ""
	}
	for _, word := range strings.Fields(strings.ReplaceAll(strings.Join(name, " "), " per ", "/")) {
		if strings.Contains(word, "/") && result.ParseUnit(word).Better() != "" {
			return name, word
		}
	}
	last := name[len(name)-1]
	switch {
	case (last == "s" || last == "sec") && endsInCount(name[:len(name)-1]):
		return name, name[len(name)-2] + "/s"
	case isNoSuffix(last), last != "%" && result.ParseUnit(last).Better() == "":
		return name, ""
	case len(name) == 1:
		return name, last
	case len(name) > 2 && name[len(name)-2] == "in":
		return name[:len(name)-2], last
	}
	return name[:len(name)-1], last
}

// endsInCount tells what stands before the "s" of "output_tokens_s", a rate, from that of "time_per_token_s" and "first_token_s".
func endsInCount(name []string) bool {
	isOfTime := func(word string) bool { return isTime(word) || word == "per" || word == "first" }
	return len(name) > 0 && isRateOf(name[len(name)-1]) && !slices.ContainsFunc(name, isOfTime)
}

// inLowerCase leaves the capitals that tell "GB" from "Gb".
func inLowerCase(unit string) string {
	parts := strings.Split(unit, "/")
	for i, part := range parts {
		if result.ParseUnit(part).Better() == "" && !strings.Contains(part, "FLOP") && len(part) > 1 {
			parts[i] = strings.ToLower(part)
		}
	}
	return strings.Join(parts, "/")
}
