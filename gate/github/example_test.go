package github_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"gatehouse/gate"
	"gatehouse/gate/github"
)

// In a workflow the event comes from ReadEvent(os.Getenv), and Options holds a
// token. Without one, only the step summary is written.
func ExamplePost() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	event := github.Event{Repository: "acme/trainer", PullRequest: 7, StepSummary: filepath.Join(folder, "summary.md")}

	err = github.Post(context.Background(), event, &gate.Verdict{Outcome: gate.Pass}, github.Options{})

	summary, _ := os.ReadFile(event.StepSummary)
	fmt.Printf("%s%v\n", summary, err)
	// Output:
	// ### ⚪ No baseline yet: nothing was compared
	// post to GitHub: there is no token: set GITHUB_TOKEN, in a workflow with `GITHUB_TOKEN: ${{ github.token }}` under the step's `env:`
}
