package profile

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

func TestStepTimes(t *testing.T) {
	titan := func(step string) string {
		return "[rank0]:INFO - \x1b[31mstep: " + step + "  \x1b[32mloss:  7.5  memory: 17.35GiB(9.04%)  tps: 37,515  tflops: 1,329.73  mfu: 25.36%\x1b[39m\n"
	}
	bar := func(count string) string { return "\r 10%|█  | " + count + " [00:10<01:30,  2.50it/s]" }
	// A chunk arrives each second.
	for name, c := range map[string]struct {
		chunks []string
		want   []float64
	}{
		"lines of every tenth step, from two ranks": {[]string{titan("10"), titan("20") + titan("20"), "saving\n", titan("30")}, []float64{0.1, 0.2}},
		"a line in two pieces":                      {[]string{titan("1"), titan("2")[:30], titan("2")[30:]}, []float64{2}},
		"a restart":                                 {[]string{titan("90"), titan("91"), "crash\n", titan("50"), titan("52")}, []float64{1, 0.5}},
		"a bar, with an evaluation's in between":    {[]string{bar("1/9"), bar("2/9") + "\n{'loss': 1.2, 'epoch': 0.5}\n", bar("3/4"), bar("3/9")}, []float64{1, 2}},
		"an endless line":                           {[]string{strings.Repeat("x", 1<<20), "\n" + titan("1"), titan("2")}, []float64{1}},
	} {
		now := 0.0
		log := stepLog{clock: func() float64 { return now }}
		stream := log.writer()
		for _, chunk := range c.chunks {
			now++
			_, _ = io.WriteString(stream, chunk)
		}
		var run result.Run
		if log.addTo(&run); len(run.Results) != 1 || !cmp.Equal(run.Results[0].Curve.Y, c.want) {
			t.Errorf("%s: got %+v, want %v", name, run.Results, c.want)
		}
	}
}

func TestATerminalStaysATerminal(t *testing.T) {
	screen, terminal, err := openTerminal()
	if err != nil {
		t.Skip(err)
	}
	defer screen.Close()
	usual := os.Stdout
	os.Stdout = terminal
	code, err := passThrough([]string{"sh", "-c", `test -t 1 && printf 'a\nb'`}, func() io.Writer { return io.Discard }, func() {})
	os.Stdout, _ = usual, terminal.Close()
	if shown, _ := io.ReadAll(screen); code != 0 || err != nil || string(shown) != "a\nb" {
		t.Errorf("exit code %d, %v, and it showed %q", code, err, shown)
	}
}

func TestEverySignalIsInTheManual(t *testing.T) {
	manual, _ := os.ReadFile("../../docs/dashboards.md")
	for _, signal := range signals.Names() {
		if !bytes.Contains(manual, []byte("`"+signal+"`")) {
			t.Errorf("docs/dashboards.md lacks %s", signal)
		}
	}
}
