// Command gatehouse is a performance regression gate and a warehouse of benchmark results.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"gatehouse/internal/display"
	"gatehouse/internal/secrets"
)

const (
	exitPass       = 0
	exitRegression = 1
	exitError      = 2
	exitUndecided  = 3 // for good, or until another attempt
)

// exitCode is returned by a command whose answer, already printed, is not a pass.
type exitCode int

func (code exitCode) Error() string { return fmt.Sprintf("exit code %d", int(code)) }

func main() {
	cli.FlagStringer = withoutRepeats(cli.FlagStringer)
	cli.HelpPrinter = printHelp
	os.Exit(run(newApp(), os.Args))
}

func run(app *cli.App, args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	args, err := flagsFirst(app, args)
	if err == nil {
		err = app.RunContext(ctx, args)
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err == nil {
		return exitPass
	}
	// An error may quote a benchmark's output, which must not drive the terminal or the runner.
	prefix := "gatehouse: "
	for line := range strings.Lines(secrets.MaskOutput(err.Error())) {
		indent := line[:len(line)-len(strings.TrimLeft(line, " "))] // which puts a caret under its mistake
		fmt.Fprintln(app.ErrWriter, strings.TrimRight(prefix+indent+display.Clean(line), " "))
		prefix = "  "
	}
	return exitError
}

func newApp() *cli.App {
	app := &cli.App{
		Name:    "gatehouse",
		Usage:   "a performance regression gate and result warehouse",
		Version: builtFrom(),
		Description: "Exit codes: 0 pass, 1 regression, 2 error, 3 undecided or measure again.\n" +
			"Settings come from flags, then GATEHOUSE_* variables, then gatehouse.yaml. To start:\n\n" +
			"   gatehouse demo\n   gatehouse doctor\n   gatehouse ci --help",
		Commands: slices.Concat(
			group("Gate pull requests", initCommand(), ciCommand(), backfillCommand(), postCommand(), respondCommand()),
			group("Measure and store", runCommand(), ingestCommand(), tuneCommand(), profileCommand()),
			group("Judge results", gateCommand(), compareCommand(), baselineCommand(), backtestCommand(), bisectCommand()),
			group("Look at results", reportCommand(), serveCommand(), sqlCommand(), exportCommand()),
			group("Share and remove runs", syncCommand(), pruneCommand(), deleteCommand()),
			group("Try it and set it up", demoCommand(), doctorCommand(), schemaCommand(), completionCommand())),
		CustomAppHelpTemplate:     strings.Replace(cli.AppHelpTemplate, `{{template "visibleCommandCategoryTemplate" .}}`, groupsInOrder, 1),
		Writer:                    outputTo(os.Stdout),
		ErrWriter:                 os.Stderr,
		HideHelpCommand:           true,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {}, // run chooses the exit code
	}
	explainUsage(app.Commands)
	return app
}

// explainUsage keeps a mistake in a flag from printing help where data is expected.
func explainUsage(commands []*cli.Command) {
	for _, command := range commands {
		command.HideHelpCommand = true
		command.OnUsageError = func(c *cli.Context, err error, _ bool) error { return usageError(c, "%w", err) }
		explainUsage(command.Subcommands)
	}
}

func pointToHelp(err error, command string) error {
	return fmt.Errorf("%w (see `%s --help`)", err, command)
}

func usageError(c *cli.Context, format string, args ...any) error {
	return pointToHelp(fmt.Errorf(format, args...), c.Command.HelpName)
}
