package process

import (
	"strings"
	"testing"
)

func TestAnExceptionIsNamedWithItsOwnLine(t *testing.T) {
	const (
		start   = "Traceback (most recent call last):\n"
		own     = "  File \"/repo/train.py\", line 8, in <module>\n    loss(x)\n  File \"/repo/lib/model.py\", line 5, in loss\n    m(x)\n"
		library = "  File \"/repo/.venv/lib/python3.13/site-packages/torch/nn.py\", line 134, in forward\n    ~~~^^^\n"
		crash   = start + own + library + "torch.OutOfMemoryError: no room\n"
		named   = "OutOfMemoryError at lib/model.py:5: no room"
	)
	chatter := strings.Repeat("step done\n", 20)
	for output, want := range map[string]string{
		crash: named,
		start + own + strings.Repeat(library, 20) + "AssertionError\n":                                          "AssertionError at lib/model.py:5",
		start + own + "KeyError: 1\n\nDuring handling of the above exception, another occurred:\n\n" + crash:    named,
		strings.ReplaceAll("\n"+crash, "\n", "\n[rank1]: ") + chatter + start + library + "ChildFailedError:\n": named,
		crash + chatter:                     "",
		start + library + "KeyError: 'a'\n": "",
		"error: the disk is gone\n":         "",
	} {
		if got := exceptionIn(output, "/repo"); got != want {
			t.Errorf("got %q, want %q, from:\n%s", got, want, output)
		}
	}
}
