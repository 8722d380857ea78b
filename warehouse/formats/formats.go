// Package formats turns benchmark output into runs. A file is recognised by its content, so its name does not matter.
//
// Each tool has a file with its recogniser and its parser, and the list in formats.go sets their order. Tables that
// explain themselves are read in steps: tables.go finds a file's tables, totals.go drops totals and notes, columns.go
// settles what each column holds, and rows.go makes results of the rows.
// Package bulk puts a table that is too large for memory through the same steps.
package formats

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"strings"

	"gatehouse/warehouse/formats/internal/repeats"
	"gatehouse/warehouse/formats/internal/tfevents"
	"gatehouse/warehouse/formats/internal/workbook"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// MaxFileBytes is the limit on a file, after unzipping, unless it is read in bulk.
const MaxFileBytes = 1 << 30

const maxLineBytes = 16 << 20 // of anything but JSON

// ErrUnknownFormat is wrapped by the error for a file that is no benchmark's output.
var ErrUnknownFormat = errors.New("not a format that gatehouse knows")

type format struct {
	description string
	suite       string // for runs that name none
	recognise   func(*input) bool
	parse       func(*input) ([]result.Run, error)
}

var plainTable = format{"a table", "imported", startsAsPlainTable, parseTable}

// The first format that recognises a file reads it.
var formats = []format{
	{"a log, by its pattern", "imported", matchesOwnPattern, parseByPatterns},
	{"AIPerf and genai-perf tables", "aiperf", isAIPerfTable, parseAIPerfTable},
	{"genai-perf's analysis", "genai-perf", isGenAIAnalysis, parseGenAIAnalysis},
	plainTable,
	ownJSON,
	{"github-action-benchmark's history", "imported", isActionHistory, parseActionHistory},

	{"PyTorch's benchmark records", "pytorch-benchmark", isPyTorchBenchmark, parsePyTorchBenchmark},
	{"SuperBench's summary", "superbench", isSuperBench, runPerRecord(isSuperBenchNode, fillFromSuperBench)},
	{"InfiniMetrics JSON", "infinimetrics", isInfiniMetrics, parseInfiniMetrics},
	{"nvbench JSON", "nvbench", isNVBench, parseNVBench},
	{"nvbench CSV", "nvbench", isNVBenchCSV, parseNVBenchCSV},
	{"nsys stats", "nsys", isNsysStats, parseNsysStats},
	{"ncu CSV", "ncu", isNCU, parseNCU},
	{"nccl-tests and rccl-tests JSON", "nccl-tests", isNCCLJSON, parseNCCLJSON},
	{"vLLM and SGLang serving JSON", "vllm", isServingJSON, parseServingJSON},
	{"vLLM's summary of a sweep", "vllm", isSweepSummary, parseSweepSummary},
	{"AIPerf and genai-perf JSON", "aiperf", isAIPerfJSON, parseAIPerfJSON},
	{"guidellm JSON", "guidellm", isGuideLLM, parseGuideLLM},
	{"guidellm CSV", "", isGuideLLMTable, refuseGuideLLMTable},
	{"trtllm-bench JSON", "trtllm-bench", isTRTLLMJSON, parseTRTLLMJSON},
	{"vLLM and SGLang printed results", "vllm", isServingLog, parseServingLog},
	{"vLLM throughput and latency results", "vllm", isVLLMOffline, parseVLLMOffline},
	{"llama-bench JSON and CSV", "llama-bench", isLlamaBench, parseLlamaBench},
	{"llama-bench tables", "llama-bench", isLlamaTable, parseLlamaTable},
	{"MLPerf Inference summaries", "mlperf", isMLPerfSummary, parseMLPerfSummary},
	{"MLPerf Training logs", "mlperf", isMLPerfLog, parseMLPerfLog},
	{"Megatron-LM logs", "megatron", isMegatron, parseMegatron},
	{"torchtitan logs", "torchtitan", isTorchtitan, parseTorchtitan},
	{"Hugging Face Trainer results and logs", "huggingface", isTrainer, parseTrainer},
	{"nccl-tests logs", "nccl-tests", isNCCLLog, parseNCCLLog},
	{"rccl-tests CSV", "nccl-tests", isRCCLTable, parseRCCLTable},
	{"perftest", "perftest", isPerftest, parsePerftest},
	{"nvbandwidth", "nvbandwidth", isNVBandwidth, parseNVBandwidth},
	{"OSU Micro-Benchmarks", "osu", isOSU, parseOSU},
	{"InfiniMetrics curves", "infinimetrics", isInfiniCurve, parseInfiniCurve},
	{"ethtool counters", "", isEthtool, refuseEthtool},

	{"Go benchmarks", "go", isGoBenchmarks, parseGoBenchmarks},
	{"Google Benchmark JSON", "google-benchmark", withRecord(isGoogleReport), parseGoogleJSON},
	{"Google Benchmark CSV", "google-benchmark", isGoogleCSV, parseGoogleCSV},
	{"Google Benchmark's console output", "google-benchmark", isGoogleConsole, parseGoogleConsole},
	{"pytest-benchmark JSON", "pytest-benchmark", withRecord(isPytestReport), runPerRecord(isPytestReport, fillFromPytest)},
	{"hyperfine JSON", "hyperfine", withRecord(isHyperfineReport), runPerRecord(isHyperfineReport, fillFromHyperfine)},
	{"hyperfine CSV", "hyperfine", isHyperfineCSV, parseHyperfineCSV},
	{"cargo-criterion JSON", "cargo", withRecord(isCriterionMessage), parseCriterionMessages},
	{"Criterion's estimates", "cargo", withRecord(isCriterionEstimates), runPerRecord(isCriterionEstimates, fillFromCriterionEstimates)},
	{"cargo bench output", "cargo", isCargoBench, parseCargoBench},
	{"asv results", "asv", withRecord(isASVReport), runPerRecord(isASVReport, fillFromASV)},
	{"github-action-benchmark's custom JSON", "imported", withRecord(isActionBench), parseActionBenches},
	{"Bencher's metric format", "bencher", withRecord(isBencherReport), runPerRecord(isBencherReport, fillFromBencher)},
	{"a log, by a pattern", "imported", matchesPattern, parseByPatterns},
	{"trtllm-bench logs", "trtllm-bench", isTRTLLMLog, parseTRTLLMLog},
	{"trtexec logs", "trtexec", isTrtexec, parseTrtexec},
	{"DeepSpeed logs", "deepspeed", isDeepSpeed, parseDeepSpeed},
	{"Prometheus text", "prometheus", isPrometheusText, parsePrometheusText},
	{"a table", "imported", isTable, parseTable},
}

// Options say what a file does not. The zero value reads every known format.
type Options struct {
	// Benchmark names the results of a file that does not name them itself, such as a training log.
	Benchmark string
	// Imports say how to read tables and logs. Of those that apply to a file, a later one outranks an earlier.
	Imports []Import
	// Siblings is the file's folder and Parent the one above it, for formats that refer to other files.
	Siblings, Parent fs.FS
	// Recognised is told the name of the file's format.
	Recognised func(format string)
	// Warn is told about parts of the file that were left out.
	Warn func(error)
}

// Read is Options.Read with no options.
func Read(name string, r io.Reader) ([]result.Run, error) { return Options{}.Read(name, r) }

// Read returns the runs in r, normalized and checked. What the file does not
// state, such as the commit, is left empty. Errors start with name and, where
// there is one, the line.
func (o Options) Read(name string, r io.Reader) ([]result.Run, error) {
	runs, err := o.read(name, r)
	if err != nil {
		return nil, text.InFile(name, err)
	}
	return runs, nil
}

func (o Options) read(name string, r io.Reader) ([]result.Run, error) {
	if err := checkSize(r); err != nil {
		return nil, err
	}
	r, _, err := text.Unzip(r)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReader(r)
	if head, _ := buffered.Peek(tfevents.HeaderBytes); tfevents.Starts(head) {
		return o.readEvents(name, io.LimitReader(buffered, MaxFileBytes))
	}
	if head, _ := buffered.Peek(len(workbook.Magic)); string(head) == workbook.Magic {
		return o.readWorkbook(name, buffered)
	}
	content, err := text.ReadLog(buffered, MaxFileBytes)
	if errors.Is(err, text.ErrNotText) {
		return nil, unknownKind{err}
	} else if err != nil {
		return nil, err
	}
	if err := checkLines(content); err != nil {
		return nil, err
	}
	if strings.TrimSpace(content) == "" {
		return nil, unknownKind{errors.New("the file is empty: check that the benchmark ran and wrote its results here")}
	}
	if lines := text.InvalidLines(content); lines != nil {
		if err := o.checkEncoding(name, content, lines); err != nil {
			return nil, err
		}
		content = strings.ToValidUTF8(content, unreadable)
	}
	return o.parse(name, content)
}

func (o Options) parse(name, content string) ([]result.Run, error) {
	in := newInput(name, content, o)
	if parts := sections(in); parts != nil {
		return o.readParts(name, parts)
	}
	runs, err := in.read()
	if errors.Is(err, ErrUnknownFormat) {
		return readPrintedTables(in, err)
	}
	return runs, err
}

var errNoResults = errors.New("the file holds no results: check that the benchmark ran to its end")

// read goes on to the next format if one finds nothing, since a file may merely mention a tool.
func (in *input) read() (runs []result.Run, err error) {
	for _, f := range formats {
		if f.recognise(in) {
			if runs, err = f.read(in); !errors.Is(err, errNoResults) {
				return runs, err
			}
		}
	}
	if err == nil {
		err = unknownFormat(in)
	}
	return nil, err
}

// readParts reads each tool's part of a log.
func (o Options) readParts(name string, parts []string) (all []result.Run, _ error) {
	var described []string
	report, last := o.Recognised, ""
	o.Recognised = func(format string) { last = format }
	for _, part := range parts {
		runs, err := newInput(name, part, o).read()
		if err == nil {
			all, described = append(all, runs...), append(described, last)
		} else if !errors.Is(err, ErrUnknownFormat) && !errors.Is(err, errNoResults) {
			return nil, err
		}
	}
	if len(all) == 0 {
		return nil, errNoResults
	}
	if report != nil {
		report(strings.Join(described, " and "))
	}
	return all, nil
}

// unknownKind is an ErrUnknownFormat with a message of its own.
type unknownKind struct{ error }

func (unknownKind) Is(target error) bool { return target == ErrUnknownFormat }
func (k unknownKind) Unwrap() error      { return k.error }

func checkLines(content string) error {
	for number, line := range text.Lines(content) {
		if len(line) > maxLineBytes && !strings.ContainsAny(line[:100], "{[") {
			return text.Errorf(number, "the line is longer than the limit of %d MiB: check that this is a benchmark's output", maxLineBytes>>20)
		}
	}
	return nil
}

// checkSize refuses a file that is too large before it is read.
func checkSize(r io.Reader) error {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > MaxFileBytes {
			return text.TooLarge(MaxFileBytes)
		}
	}
	return nil
}

func (f format) read(in *input) ([]result.Run, error) {
	if in.options.Recognised != nil {
		in.options.Recognised(f.description)
	}
	runs, err := f.parse(in)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, errNoResults
	}
	for i := range runs {
		run := &runs[i]
		if err := f.describe(in, run); err != nil {
			return nil, err
		}
		if len(run.Results) > repeats.MaxSeries {
			return nil, repeats.ErrTooMany
		}
		for j := range run.Results {
			if err := in.layout.adjust(&run.Results[j]); err != nil {
				return nil, err
			}
			run.Results[j].Normalize()
		}
		if err := run.Check(); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// describe adds what the format and the file's path say of a run.
func (f format) describe(in *input, run *result.Run) error {
	run.Suite = cmp.Or(run.Suite, f.suite)
	if in.replacedModel != "" {
		run.Environment = withParam(run.Environment, "model", in.replacedModel)
	}
	return in.layout.fromPath.describe(run)
}
