package main

import (
	"cmp"
	"errors"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/verdicts"
	"gatehouse/gate/github"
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
			return postError(c)
		},
	}
}

func postVerdict(c *cli.Context, settings *project.Settings, place *project.Place) error {
	v, err := verdicts.Read(folderOf(c), c.Args().First())
	if err != nil {
		return err
	}
	g := postingOf(c).For(settings, place)
	return github.PostVerdict(c.Context, g.Event, v, g.Options)
}

// postError reads no settings, which may be what went wrong.
func postError(c *cli.Context) error {
	_, _, wrongFlag := labelsAndOverrides(c)
	g, err := githubWithoutSettings(c)
	if err = cmp.Or(wrongFlag, err); err != nil {
		return err
	}
	g.Event.HeadCommit = cmp.Or(c.String("commit"), g.Event.HeadCommit)
	return github.PostError(c.Context, g.Event, errors.New(c.String("error")), g.Options)
}
