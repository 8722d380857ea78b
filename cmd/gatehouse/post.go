package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/verdicts"
	"gatehouse/cmd/internal/workflow"
)

func postCommand() *cli.Command {
	return &cli.Command{
		Name: "post", ArgsUsage: "[VERDICT.json]",
		Usage: "publish a verdict on GitHub",
		Description: `It keeps one comment on the pull request up to date, and sets a commit status and a check run.
The token comes from GITHUB_TOKEN. It exits 0 once the verdict is posted, whatever the verdict.

   gatehouse post verdict.json
   gatehouse post verdict.json --repo OWNER/NAME --pull-request 12
   gatehouse post --error "the build failed"`,
		Flags: projectFlags(postingFlags(), []cli.Flag{pullRequestFlag(), setting("commit", "the `COMMIT` that gets the status (default: the pull request's head)"),
			valueFlag("error", "post instead that there is no verdict, for this `REASON`")}),
		Action: func(c *cli.Context) error {
			if c.Args().Present() == (c.String("error") != "") {
				return usageError(c, "give either the verdict that `gatehouse gate --json FILE` wrote, or --error")
			}
			if c.Args().Present() {
				return inProject(postVerdict)(c)
			}
			options, err := optionsOf(c)
			if err != nil {
				return err
			}
			return workflow.PostError(c.Context, options, c.String("error"))
		},
	}
}

func postVerdict(c *cli.Context, p *project.Project) error {
	v, err := verdicts.Read(p, c.Args().First())
	if err != nil {
		return err
	}
	return verdicts.Post(c.Context, p, v)
}
