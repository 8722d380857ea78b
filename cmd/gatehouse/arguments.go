package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"gatehouse/internal/spelling"
)

// flagsFirst moves flags to just after the command's name, the only place where
// urfave/cli sees them. People also write them before it and after the files.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	var path, flags, operands []string
	var command *cli.Command
	choices := app.Commands
	for i := 1; i < len(args); i++ {
		arg := args[i]
		switch name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "="); {
		case arg == "--":
			operands, i = append(operands, args[i+1:]...), len(args)
		case isFlag(arg):
			if flags = append(flags, arg); !hasValue && takesValue(app.Commands, name) {
				if i++; i == len(args) {
					return nil, fmt.Errorf("%s needs a value", arg)
				}
				flags = append(flags, args[i])
			}
		case len(path) == 0 && (arg == "help" || arg == "h"):
			flags = append(flags, "--help")
		case command != nil && command.ArgsUsage != "" && !slices.Contains(commandNames(choices), arg):
			operands = append(operands, arg)
		case len(choices) > 0:
			found := slices.IndexFunc(choices, func(c *cli.Command) bool { return c.HasName(arg) })
			if found < 0 {
				return nil, fmt.Errorf("there is no command %q: %s", strings.Join(append(path, arg), " "), spelling.Hint(arg, commandNames(choices)))
			}
			command = choices[found]
			path, choices = append(path, arg), command.Subcommands
		default:
			operands = append(operands, arg)
		}
	}
	if err := checkFlags(app, command, flags); err != nil {
		if command != nil && command.Name == "profile" && len(operands) > 0 && !slices.Contains(args, "--") {
			err = fmt.Errorf("%w\nIf it is the command's own flag, put -- before %s", err, operands[0])
		}
		return nil, err
	}
	if len(operands) > 0 && !slices.Contains(flags, "--help") && !slices.Contains(flags, "-h") {
		flags = append(append(flags, "--"), operands...)
	}
	return slices.Concat(args[:1], path, flags), nil
}

// isFlag leaves "-" and a query that starts with a comment as operands.
func isFlag(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return len(arg) > 1 && arg[0] == '-' && !strings.ContainsAny(name, " \n")
}

// takesValue can look at all commands, because a flag means the same in each.
func takesValue(commands []*cli.Command, name string) bool {
	return slices.ContainsFunc(commands, func(c *cli.Command) bool {
		return takesValue(c.Subcommands, name) || slices.ContainsFunc(c.Flags, func(f cli.Flag) bool {
			return slices.Contains(f.Names(), name) && f.(cli.DocGenerationFlag).TakesValue()
		})
	})
}

func checkFlags(app *cli.App, command *cli.Command, flags []string) error {
	known := []string{"--help", "--version"}
	if command != nil {
		known = known[:1]
		for _, flag := range command.Flags {
			known = append(known, "--"+flag.Names()[0])
		}
	}
	for i := 0; i < len(flags); i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(flags[i], "-"), "=")
		if !slices.Contains(known, "--"+name) && name != "h" && (name != "v" || command != nil) {
			return fmt.Errorf("there is no flag --%s here: %s", name, spelling.Hint("--"+name, known))
		}
		if !hasValue && takesValue(app.Commands, name) {
			i++
		}
	}
	return nil
}

func commandNames(commands []*cli.Command) (names []string) {
	for _, command := range commands {
		names = append(names, command.Name)
	}
	return names
}
