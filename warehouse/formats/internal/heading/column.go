package heading

import (
	"regexp"
	"slices"
	"strings"

	"gatehouse/warehouse/result"
)

var (
	isShare  = set("% pct percent percentage share fraction frac")
	isSensor = set("power energy temp temperature util utilization usage used tflop gflop")
	// These count or score what happened, and so may differ from one run to the next.
	isTally = set(`count counts total calls instances launches cycles instructions iterations iters runs errors err error failed failures
		retries completed succeeded successful generated hit hits miss misses score ratio diff delta actual achieved measured peak
		id pid tid uid kernelid solidx solutionid algoid port regs registers spills best`)
	// As settings, these are names or whole numbers.
	isThing      = set("gpu device backend framework engine algo algorithm precision dtype mode node rank worker thread")
	isKnob       = set("dropout sparsity density alpha beta eps epsilon decay momentum factor scale")
	isLoad       = set("qps rps req/s reqs/s requests/s")
	startsOption = set("num n use enable is")
	endsOption   = set("steps format layout mode type level")

	longFlops = strings.NewReplacer("teraflop", "tflop", "gigaflop", "gflop")

	pick       = regexp.MustCompile(`^(libtype|(kernel|sol|solution|algo|tactic)_?(id|idx|index)|(best|chosen|selected|winning)_(config|kernel|algo|algorithm|tactic))$`)
	hump       = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	moment     = regexp.MustCompile(`(^|_)(timestamp|time_stamp|ts|unix|epoch_time)(_|$)|^((test|run|job|benchmark)_)?((start|begin|end|stop|finish)(ed|ped)?|created)(_time|_at)?$|^time_(start|end)$`)
	testLength = regexp.MustCompile(`^(total_)?(test|bench|benchmark|benchmarking|experiment|measurement|job|warmup)_(duration|time|runtime|elapsed)$`)
	anyLength  = regexp.MustCompile(`^((total|run)_)?(duration|elapsed)(_time)?$`)
)

// OfColumn is Read for a table, whose measurements may also be headed "avgLatencyMs", "fwd_ms_mean" or "t/s (total)".
func OfColumn(title string) Heading {
	h := Read(title)
	if match := bracketed.FindStringSubmatch(title); match != nil && h.Better == "" && h.Unit != "%" {
		if outer := Read(match[1]); outer.Kind == Measure && result.ParseUnit(outer.Unit).Better() != "" {
			if outer.Name += "_" + Whole(h.Unit); outer.Unit == "t/s" {
				outer.Unit = "tokens/s"
			}
			return outer
		}
	}
	if h.Kind == Unclear && h.Unit == "" {
		if parted := Read(longFlops.Replace(strings.ToLower(partHumps(title)))); parted.Kind == Measure {
			return parted
		}
		if name := words(title); len(name) > 1 && IsAverage(name[len(name)-1]) {
			if inner := Read(strings.Join(name[:len(name)-1], "_")); inner.Kind == Measure {
				inner.Name += "_" + name[len(name)-1]
				return inner
			}
		}
	}
	return h
}

func partHumps(title string) string { return hump.ReplaceAllString(title, "${1}_$2") }

func hasWord(title string, is func(string) bool) bool {
	return slices.ContainsFunc(words(partHumps(title)), is)
}

// IsFound reports whether a title is that of a sensor's reading or a share of time, though it may also have a
// setting's word, as "gpu_power" has.
func IsFound(title string) bool {
	if h := Read(title); isDimension(h.Name) || h.Name == "temperature" || h.Name == "temp" {
		return false
	}
	return hasWord(title, isSensor) && !hasWord(title, isDemand) || hasWord(title, isTime) && hasWord(title, isShare)
}

// IsAverage reports whether a title has a word such as "mean" or "p99".
func IsAverage(title string) bool {
	return hasWord(title, func(word string) bool { return isStatistic(word) && word != "min" && word != "max" })
}

// TakesNoFractions reports whether a setting's title is a measurement's if fractions stand under it, as "mlx_gpu" and "avg_batch_size" are.
func TakesNoFractions(title string) bool {
	return IsAverage(title) || hasWord(title, isThing) && !hasWord(title, isDemand) && !Counts(title) && !isDimension(Whole(title))
}

// IsTally reports whether a title has a word for what a run counts or comes upon, such as "calls" or "id".
func IsTally(title string) bool { return hasWord(title, isTally) }

// IsPick reports whether a title is that of the kernel that a tuner picked.
func IsPick(title string) bool { return pick.MatchString(Whole(title)) }

// IsKnob reports whether a title is that of a setting which is often a fraction.
func IsKnob(title string) bool { return hasWord(title, isKnob) || Whole(title) == "top_p" }

// IsOption reports whether a title may be a setting's although it has a measurement's word, as "grad_acc_steps" has.
func IsOption(title string) bool {
	name, unit := splitUnit(partHumps(title))
	if len(name) < 2 || unit != "" || slices.Contains(name, "per") {
		return false
	}
	return startsOption(name[0]) || endsOption(name[len(name)-1]) || name[0] == "grad" && name[1] == "acc"
}

// IsSymbol reports whether a title is one letter, as the dimensions of a tensor are, with no unit after it.
func IsSymbol(title string) bool {
	if match := bracketed.FindStringSubmatch(title); match != nil && len(match[2]+match[3]) > 3 && result.ParseUnit(match[2]+match[3]).Better() == "" {
		title = match[1]
	}
	return len(title) == 1
}

// IsLoad reports whether a rate may be the one that was offered, and not the one that was reached.
func (h Heading) IsLoad() bool { return isLoad(h.Name) }

// IsIncidental reports whether a measurement says nothing of speed: it is a time stamp, the length of the test, or a share of a total.
func (h Heading) IsIncidental() bool {
	share := h.Better == result.Lower && (h.Unit == "%" || hasWord(h.Name+" "+h.Unit, isShare)) && (hasWord(h.Name, isTime) || hasWord(h.Name, isMemory))
	return share || moment.MatchString(h.Name) || testLength.MatchString(h.Name)
}

// IsLength reports whether a time is the length of the test if a rate or a latency stands beside it.
// One in a unit below a second is an operation's.
func (h Heading) IsLength() bool {
	return anyLength.MatchString(h.Name) && result.ParseUnit(h.Unit).ToBase(1) >= 1
}

// IsSpeed reports whether a measurement is a rate or a latency.
func (h Heading) IsSpeed() bool {
	return result.ParseUnit(h.Unit).Better() == result.Higher ||
		slices.ContainsFunc([]string{"throughput", "latency", "ttft", "tpot"}, func(word string) bool { return strings.Contains(h.Name, word) })
}
