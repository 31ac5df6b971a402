package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func commandsFrom(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, below := range cmd.Commands() {
		all = append(all, commandsFrom(below)...)
	}
	return all
}

// exampleCall is a call of plangate, up to the shell's next operator or comment.
var exampleCall = regexp.MustCompile(`(?m)(?:^\s*|[|(=]\s*|\S=\S+ )plangate ([^|>#)\n]*)`)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	t.Parallel()
	for _, cmd := range commandsFrom(rootCommand()) {
		path := strings.Fields(cmd.CommandPath())[1:]
		status, help, stderr := runPlangate(t, "", append(path, "--help")...)
		_, examples, _ := strings.Cut(help, "\nExamples:\n")
		if status != 0 || stderr != "" || cmd.Short == "" || !strings.Contains(examples, cmd.CommandPath()) || cmd.Example == "" {
			t.Errorf("%s --help needs a summary and an example; got status %d and\n%s%s", cmd.CommandPath(), status, help, stderr)
		}
		for _, call := range exampleCall.FindAllStringSubmatch(cmd.Example, -1) {
			called, args, err := rootCommand().Find(strings.Fields(call[1]))
			if err == nil {
				err = called.ParseFlags(args)
			}
			if err == nil {
				err = called.ValidateArgs(called.Flags().Args())
			}
			if err != nil {
				t.Errorf("the example `plangate %s` of %s: %v", call[1], cmd.CommandPath(), err)
			}
		}
	}
}

func TestVersionName(t *testing.T) {
	const checkout = "v0.0.0-20260301090000-3de296d1a0f2+dirty"
	for name, test := range map[string]struct{ release, module, want string }{
		"archive":    {"v1.2.0", checkout, "v1.2.0"},
		"go install": {"", "v1.1.0", "v1.1.0"},
		"checkout":   {"", checkout, checkout},
		"no Git":     {"", "(devel)", "unversioned"},
	} {
		if got := versionName(test.release, test.module); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
