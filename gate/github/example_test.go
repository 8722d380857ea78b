package github_test

import (
	"context"
	"log"

	"gatehouse/gate"
	"gatehouse/gate/github"
)

// In a workflow's step that has GITHUB_TOKEN, the event says where the verdict goes.
func ExamplePost() {
	verdict := &gate.Verdict{Outcome: gate.Pass} // from gate.Judge
	if err := github.Post(context.Background(), verdict, github.Options{Name: "kernels"}); err != nil {
		log.Print(err)
	}
}
