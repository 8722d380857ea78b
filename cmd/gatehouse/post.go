package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/jobs"
	"gatehouse/gate/github"
)

func postCommand() *cli.Command {
	return &cli.Command{
		Name: "post", ArgsUsage: "VERDICT.json",
		Usage: "publish a verdict on GitHub",
		Description: `It keeps one comment on the pull request up to date, and sets a commit status and a check run.
The token comes from GITHUB_TOKEN. It exits 0 once the verdict is posted, whatever the verdict.

   gatehouse post verdict.json
   gatehouse post verdict.json --repo OWNER/NAME --pull-request 12`,
		Flags: projectFlags(postingFlags(), []cli.Flag{pullRequestFlag(), setting("commit", "the `COMMIT` that gets the status (default: the pull request's head)")}),
		Action: inProject(1, 1, func(c *cli.Context, p *jobs.Project) error {
			v, err := p.ReadVerdict(c.Args().First())
			if err != nil {
				return err
			}
			return p.Post(c.Context, v, postingOf(c))
		}),
	}
}

func postingFlags() []cli.Flag {
	return []cli.Flag{
		setting("repo", "the repository, as `OWNER/NAME` (default: from GitHub Actions)"),
		setting("name", "the `NAME` of the status, which tells gates and matrix legs apart (default: gatehouse)"),
		setting("author", "the `LOGIN` that a GitHub App's token writes as"),
		setting("report-url", "the `URL` of the full report"),
	}
}

func postingOf(c *cli.Context) jobs.Posting {
	return jobs.Posting{Repository: c.String("repo"),
		Options: github.Options{Name: c.String("name"), Author: c.String("author"), ReportURL: c.String("report-url")}}
}
