package strictyaml

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type Limits struct {
	Steps []int         `yaml:"steps"`
	Wait  time.Duration `yaml:"wait"`
}

type job struct {
	Limits Limits   `yaml:",inline"`
	Modes  []string `yaml:"modes" as:"word" after:"steps"`
	Rank   *int     `yaml:"rank" as:"rank"`
	Body   string   `yaml:"body" as:"json" after:"wait"`
}

func decode(content string) (j job, err error) {
	top, err := Parse("j.yaml", content, map[string][]string{"db": {"to the top"}})
	if err == nil {
		err = top.Decode(&j)
	}
	return j, err
}

func TestAFieldIsReadInItsForm(t *testing.T) {
	got, err := decode("steps: 3\nWait: 1m 30s\nmodes: [DDP]\nrank: 0\nbody: {a: 1.10, b: '1'}")
	want := job{Limits{[]int{3}, 90 * time.Second}, []string{"ddp"}, new(0), `{"a":1.10,"b":"1"}`}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestAMistakeSaysWhatToWrite(t *testing.T) {
	for content, want := range map[string]string{
		"steps: [1, 0]": `steps: "0" is not a whole number from 1 up`,
		"rank: -1":      `rank: "-1" is not a rank`,
		"wait: [1s]":    "wait: takes one value",
		"mdoes: a":      `did you mean "modes"?`,
		"db: a":         "move it to the top",
		"zzzzzz: 1":     "use one of steps, modes, rank, wait, body",
	} {
		if _, err := decode(content); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", content, err, want)
		}
	}
}
