package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/config"
)

//go:generate sh -c "go run . schema > ../../gatehouse.schema.json"

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name:  "schema",
		Usage: "print the JSON Schema of gatehouse.yaml and of suite files, for editors",
		Description: `An editor with a YAML language server then completes and checks the keys of a file that starts with
"# yaml-language-server: $schema=gatehouse.schema.json".

   gatehouse schema > gatehouse.schema.json`,
		Action: func(c *cli.Context) error {
			schema, err := config.Schema()
			if err == nil {
				_, err = c.App.Writer.Write(schema)
			}
			return err
		},
	}
}
