package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/serve"
)

func serveCommand() *cli.Command {
	return &cli.Command{
		Name:  "serve",
		Usage: "explore the warehouse in a browser, and offer /metrics to Prometheus",
		Description: `New runs appear as they are stored. It writes only what it fetches from a store. There is no login.

   gatehouse serve
   gatehouse serve --listen :8080     # for other machines too`,
		Flags: projectFlags([]cli.Flag{
			&cli.StringFlag{Name: "listen", Value: "127.0.0.1:8080", EnvVars: variable("listen"), Usage: "the `ADDRESS`; a bare port is one on loopback"},
			&cli.StringSliceFlag{Name: "allow-host", Usage: "also answer to this `NAME` on loopback, as behind a proxy; may be repeated"},
		}),
		Action: inProject(0, 0, func(c *cli.Context, p *project.Project) error {
			return serve.Run(c.Context, p, serve.Options{Address: c.String("listen"), Hosts: c.StringSlice("allow-host")})
		}),
	}
}
