package profile

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// groupListener tells a signal that was meant for this process alone from one that a
// terminal, a CI runner or a scheduler sent to all of the job, which the kernel does
// not say. It is a shell asleep beside the command, and only the second sort reaches it.
type groupListener struct {
	shell              *exec.Cmd
	questions, answers *os.File
	lines              *bufio.Reader
}

// For each line that it reads, the shell ends a line of the signals since the last.
const listenerScript = `for name in INT QUIT TERM HUP USR1 USR2 ALRM; do trap "printf 'SIG$name '; woken=yes" $name; done
while woken=; do
	if read -r _; then echo; elif [ -z "$woken" ]; then exit; fi
done`

// newGroupListener returns one that sees nothing, where no shell can be started.
func newGroupListener() *groupListener {
	w := &groupListener{shell: exec.Command("/bin/sh", "-c", listenerScript)}
	input, questions, inputErr := os.Pipe()
	answers, output, outputErr := os.Pipe()
	defer input.Close()
	defer output.Close()
	w.questions, w.answers, w.lines = questions, answers, bufio.NewReader(answers)
	w.shell.Stdin, w.shell.Stdout, w.shell.Env, w.shell.Dir = input, output, []string{}, "/"
	if inputErr == nil && outputErr == nil && w.shell.Start() == nil {
		w.signals() // the traps are set by the time that it answers
	}
	return w
}

// signals returns those that reached it since it was last asked.
func (w *groupListener) signals() (seen []os.Signal) {
	const patience = 2 * time.Second
	if _, err := w.questions.WriteString("\n"); err != nil {
		return nil
	}
	_ = w.answers.SetReadDeadline(time.Now().Add(patience))
	line, err := w.lines.ReadString('\n')
	if err != nil {
		_ = w.questions.Close() // a late answer would pass for that of the next question
		return nil
	}
	for name := range strings.FieldsSeq(line) {
		seen = append(seen, unix.SignalNum(name))
	}
	return seen
}

func (w *groupListener) stop() {
	_, _ = w.questions.Close(), w.answers.Close()
	if w.shell.Process != nil {
		_, _ = w.shell.Process.Kill(), w.shell.Wait()
	}
}
