package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline"
)

func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print a completion script for bash, zsh or fish",
		Long: `Print a completion script for bash, zsh or fish. Besides commands and flags, it completes the environments
and queues of your configuration, and each environment's newest run. Bash needs the bash-completion package.`,
		Example: `  source <(plangate completion bash)    # in ~/.bashrc
  source <(plangate completion zsh)     # in ~/.zshrc, after compinit
  plangate completion fish > ~/.config/fish/completions/plangate.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			out := cmd.OutOrStdout()
			switch strings.Join(args, " ") {
			case "bash":
				return cmd.Root().GenBashCompletionV2(out, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(out)
			case "fish":
				return cmd.Root().GenFishCompletion(out, true)
			default:
				return errors.New("name one shell, which is bash, zsh or fish: plangate completion bash")
			}
		},
	}
}

// flagCompletions go by name, as a flag means the same on every command that has it.
var flagCompletions = map[string]cobra.CompletionFunc{
	"config":     cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt),
	"env":        completeFromConfig((*config.Config).Names),
	"queue":      completeFromConfig(queueNames),
	"log-format": cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp),
	"log-level":  cobra.FixedCompletions([]string{"debug", "info", "warn", "error"}, cobra.ShellCompDirectiveNoFileComp),
	"since":      cobra.NoFileCompletions,
	"head":       cobra.NoFileCompletions,
	"listen":     cobra.NoFileCompletions,
}

// addCompletions covers cmd and the commands below it.
func addCompletions(cmd *cobra.Command) {
	for name, complete := range flagCompletions {
		_ = cmd.RegisterFlagCompletionFunc(name, complete) // fails if cmd has no such flag
	}
	if takesNoFile := cmd.ValidateArgs([]string{"file"}) != nil; takesNoFile && cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, below := range cmd.Commands() {
		addCompletions(below)
	}
}

// typedConfig is --config as far as it stands on the line that is being completed.
func typedConfig(cmd *cobra.Command) *configFlag {
	path, _ := cmd.Flags().GetString("config") // without the flag, the default holds
	return &configFlag{path: path}
}

func completeFromConfig(names func(*config.Config) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		c, err := typedConfig(cmd).load()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp // the command itself will say what is wrong
		}
		return names(c), cobra.ShellCompDirectiveNoFileComp
	}
}

func queueNames(c *config.Config) (queues []string) {
	for _, env := range c.Entries() {
		queues = append(queues, string(env.Queue))
	}
	slices.Sort(queues)
	return slices.Compact(queues)
}

func completeRun(cmd *cobra.Command, args []string, _ string) (runs []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	_ = typedConfig(cmd).read(cmd, func(record pipeline.Reader) error { // the command itself will say what is wrong
		statuses, err := record.Statuses(cmd.Context())
		for _, status := range statuses {
			if run := status.Last; run != nil {
				runs = append(runs, cobra.CompletionWithDesc(fmt.Sprint(run.ID), fmt.Sprintf("%s, %s", status.Gate.Env.Name, run.State)))
			}
		}
		return err
	})
	return runs, cobra.ShellCompDirectiveNoFileComp
}
