package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gatehouse/internal/testkit/enginetest"
)

func TestShellsCompleteCommandsAndFlags(t *testing.T) {
	// Each loads the script $1, and prints what it offers for the line $2.
	drivers := map[string][]string{
		"bash": {"-c", `. "$1"; read -ra COMP_WORDS <<<"$2"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gatehouse; echo "${COMPREPLY[@]}"`, "bash"},
		"zsh": {"-fc", `compdef() { : }; compadd() { print -- ${(M)@[2,-1]:#$PREFIX*} }
			. "$1"; words=(${=2}); CURRENT=$#words; PREFIX=$words[-1]; _gatehouse`, "zsh"},
		"fish": {"--no-config", "-c", `source $argv[1]; complete -C $argv[2]`},
	}
	for shell, driver := range drivers {
		t.Run(shell, func(t *testing.T) {
			program, script := enginetest.Program(t, shell), filepath.Join(t.TempDir(), "script")
			var text strings.Builder
			if err := writeCompletion(&text, shell, newApp()); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(script, []byte(text.String()), 0o600); err != nil {
				t.Fatal(err)
			}
			for line, want := range map[string]string{
				"gatehouse bis":                    "bisect",
				"gatehouse baseline acc":           "accept",
				"gatehouse gate new.csv --max-att": "--max-attempts",
				"gatehouse baseline mute --reas":   "--reason",
			} {
				command := exec.Command(program, append(driver, script, line)...)
				command.Dir = t.TempDir()
				command.Env = append(os.Environ(), "HOME="+t.TempDir())
				if got, err := command.CombinedOutput(); err != nil || strings.TrimSpace(string(got)) != want {
					t.Errorf("%q completes to %q (%v), want %q", line, got, err, want)
				}
			}
		})
	}
}
