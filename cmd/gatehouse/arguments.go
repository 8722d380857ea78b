package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"gatehouse/internal/display"
)

// invocation is a command line, sorted into its parts.
type invocation struct {
	path     []string     // "gatehouse", then the commands
	command  *cli.Command // the last of them
	flags    []writtenFlag
	operands []string
	ended    bool // by "--"
}

type writtenFlag struct {
	dashes, name, value string
	hasValue            bool
}

// flagsFirst checks a command line, and moves its flags to just after the command's name, the
// only place where urfave/cli sees them. People also write them before it and after the files.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	in, err := sortArguments(app, args[1:])
	if err == nil {
		err = in.check(app)
	}
	if err != nil {
		return nil, err
	}
	sorted := slices.Concat(args[:1], in.path[1:])
	if in.wantsHelp() {
		return append(sorted, "--help"), nil
	}
	for _, flag := range in.flags {
		sorted = append(sorted, "--"+flag.name)
		if flag.hasValue {
			sorted[len(sorted)-1] += "=" + flag.value
		}
	}
	if len(in.operands) > 0 {
		sorted = append(append(sorted, "--"), in.operands...)
	}
	return sorted, nil
}

func sortArguments(app *cli.App, args []string) (invocation, error) {
	in := invocation{path: []string{app.Name}, command: &cli.Command{Subcommands: app.Commands, Flags: []cli.Flag{cli.VersionFlag}}}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch subcommand := in.command.Command(arg); {
		case arg == "--":
			in.operands, in.ended = append(in.operands, args[i+1:]...), true
			return in, nil
		case isFlag(arg):
			flag := readFlag(arg)
			if !flag.hasValue && takesValue(findFlag(app.Commands, flag.name)) {
				if i++; i == len(args) || strings.HasPrefix(args[i], "--") && findFlag(app.Commands, readFlag(args[i]).name) != nil {
					return in, fmt.Errorf("%s needs a value after it (see `%s --help`)", arg, strings.Join(in.path, " "))
				}
				flag.value, flag.hasValue = args[i], true
			}
			in.flags = append(in.flags, flag)
		case len(in.path) == 1 && (arg == "help" || arg == "version"):
			in.flags = append(in.flags, writtenFlag{name: arg})
		case subcommand != nil && len(in.operands) == 0:
			in.path, in.command = append(in.path, arg), subcommand
		case in.isMistakenCommand(arg):
			return in, fmt.Errorf("there is no command %q: %s", strings.Join(slices.Concat(in.path[1:], []string{arg}), " "), commandHint(app, in.command, arg))
		default:
			in.operands = append(in.operands, arg)
		}
	}
	return in, nil
}

// isFlag leaves "-" and a query that starts with a comment as operands.
func isFlag(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return len(arg) > 1 && arg[0] == '-' && !strings.ContainsAny(name, " \n")
}

func readFlag(arg string) (flag writtenFlag) {
	rest := strings.TrimLeft(arg, "-")
	flag.dashes = strings.TrimSuffix(arg, rest)
	flag.name, flag.value, flag.hasValue = strings.Cut(rest, "=")
	return flag
}

// findFlag can look at all commands, because a flag means the same in each.
func findFlag(commands []*cli.Command, name string) cli.Flag {
	for _, command := range commands {
		if flag := cmp.Or(ownFlag(command, name), findFlag(command.Subcommands, name)); flag != nil {
			return flag
		}
	}
	return nil
}

func ownFlag(command *cli.Command, name string) cli.Flag {
	for _, flag := range command.Flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

func takesValue(flag cli.Flag) bool { return flag != nil && flag.(cli.DocGenerationFlag).TakesValue() }

func commandNames(commands []*cli.Command) (names []string) {
	for _, command := range commands {
		names = append(names, command.Name)
	}
	return names
}

// isMistakenCommand tells `report weakly` from `report verdict.json`.
func (in invocation) isMistakenCommand(arg string) bool {
	names := commandNames(in.command.Subcommands)
	if len(names) == 0 || len(in.operands) > 0 {
		return false
	}
	_, absent := os.Stat(arg)
	return in.command.ArgsUsage == "" || absent != nil && display.Nearest(arg, names) != ""
}

func (f writtenFlag) isHelp() bool { return slices.Contains(cli.HelpFlag.Names(), f.name) }

func (in invocation) wantsHelp() bool { return slices.ContainsFunc(in.flags, writtenFlag.isHelp) }

func (in invocation) check(app *cli.App) error {
	if err := in.checkFlags(app); err != nil || in.wantsHelp() {
		return err
	}
	if err := cmp.Or(in.checkOperands(), in.checkSwitches()); err != nil {
		return pointToHelp(err, strings.Join(in.path, " "))
	}
	return nil
}

func (in invocation) checkFlags(app *cli.App) error {
	for _, flag := range in.flags {
		if flag.isHelp() || ownFlag(in.command, flag.name) != nil {
			continue
		}
		hint := fmt.Sprintf("`%s --help` lists the flags", strings.Join(in.path, " "))
		switch nearest := flagMeant(app, in.command, flag.name); {
		case in.command.Name == "profile" && len(in.operands) > 0 && !in.ended:
			hint = "if it is the command's own, put -- before " + in.operands[0]
		case nearest != "":
			hint = fmt.Sprintf("did you mean %q?", "--"+nearest)
		}
		return fmt.Errorf("there is no flag %s%s here: %s", flag.dashes, flag.name, hint)
	}
	return nil
}

// checkOperands holds the command to its own line of usage, such as "COMMIT [BENCHMARK]" or "FILE...".
func (in invocation) checkOperands() error {
	usage := in.command.ArgsUsage
	words := strings.Fields(usage)
	required, _, _ := strings.Cut(usage, "[")
	switch given := len(in.operands); {
	case given < len(strings.Fields(required)):
		return fmt.Errorf("%s is missing: write %s %s", words[given], strings.Join(in.path, " "), usage)
	case given <= len(words) || strings.Contains(usage, "..."):
		return nil
	case usage == "":
		return fmt.Errorf("%q is not a flag, and %s takes nothing else", in.operands[0], strings.Join(in.path, " "))
	}
	return fmt.Errorf("%q is more than %s %s takes: put quotes around text with spaces or a *", in.operands[len(words)], strings.Join(in.path, " "), usage)
}

// checkSwitches comes before urfave/cli, whose message is about strconv.
func (in invocation) checkSwitches() error {
	check := func(source, value string) error {
		if _, err := strconv.ParseBool(value); err != nil {
			return fmt.Errorf("%s is %q: write true or false", source, value)
		}
		return nil
	}
	var err error
	for _, flag := range in.flags {
		if flag.hasValue && !takesValue(ownFlag(in.command, flag.name)) {
			err = cmp.Or(err, check("--"+flag.name, flag.value))
		}
	}
	for _, flag := range in.command.Flags {
		if name := variableOf(flag); !takesValue(flag) && os.Getenv(name) != "" {
			err = cmp.Or(err, check(name, os.Getenv(name)))
		}
	}
	return err
}
