package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"
)

// Terraform adds the words of TF_CLI_ARGS and TF_CLI_ARGS_<command> to ours. Only flags that are known to leave
// the plan whole, and the commit's own, are let through.
var (
	harmlessSwitches = []string{
		"auto-approve", "compact-warnings", "concise", "consolidate-errors", "consolidate-warnings",
		"input", "lock", "no-color", "reconfigure", "upgrade",
	}
	harmlessOptions = []string{"lock-timeout", "lockfile", "parallelism", "plugin-dir", "var"}

	terraformFlag = regexp.MustCompile(`(?s)^--?([a-z][a-z-]*)(=.*)?$`)
)

// harmOf says what a flag would do and what to do instead, or nothing for one that it does not know.
func harmOf(flag string) string {
	switch flag {
	case "target", "target-file", "exclude", "exclude-file", "refresh-only":
		return "would apply only a part of the commit, which would then count as applied; remove it, and split the root if its parts must go separately"
	case "destroy", "replace", "invoke":
		return "would do what the commit does not ask for; remove it, and make the change in the code"
	case "refresh":
		return "would plan without looking at what exists; remove it"
	case "var-file":
		return "would read a file that the approval does not cover; name it in terraform.var_files instead"
	case "backend-config", "backend", "state", "state-out", "backup", "migrate-state", "force-copy":
		return "would move the state out of the settings' sight; remove it, and use terraform.backend_config"
	case "chdir", "from-module":
		return "would run other code than the commit's; remove it, and use terraform.dir"
	default:
		return ""
	}
}

// checkTerraformArgs judges one variable of the tools' environment. Its error quotes no value, and of a secret
// no word but the name of a flag that Terraform has.
func checkTerraformArgs(variable, value string, secret bool) error {
	if variable != "TF_CLI_ARGS" && !strings.HasPrefix(variable, "TF_CLI_ARGS_") {
		return nil
	}
	parser := shellwords.NewParser() // Terraform's own, which stops at a ; or the like and keeps the Position
	words, err := parser.Parse(value)
	if err != nil || parser.Position >= 0 {
		return errors.New("the value cannot be split into words as Terraform would; close its quotes, and quote any of ( ) ; & | < >")
	}
	for i := 0; i < len(words); i++ {
		match := terraformFlag.FindStringSubmatch(words[i])
		if match == nil {
			return notHarmless(fmt.Sprintf("word %d", i+1))
		}
		flag := match[1]
		attached := match[2]
		switch {
		case slices.Contains(harmlessSwitches, flag), flag == "refresh" && (attached == "" || attached == "=true"):
		case slices.Contains(harmlessOptions, flag) && attached != "":
		case slices.Contains(harmlessOptions, flag):
			// Terraform takes some flags out before it pairs the rest with their values.
			i++
			if i == len(words) || strings.HasPrefix(words[i], "-") {
				return fmt.Errorf("-%s has no value; write -%[1]s=VALUE", flag)
			}
		case harmOf(flag) != "":
			return fmt.Errorf("-%s %s", flag, harmOf(flag))
		case secret:
			return notHarmless(fmt.Sprintf("word %d", i+1))
		default:
			return notHarmless("-" + flag)
		}
	}
	return nil
}

func notHarmless(what string) error {
	allowed := slices.Sorted(slices.Values(slices.Concat(harmlessSwitches, harmlessOptions)))
	return fmt.Errorf("%s is not a flag that is known to leave the plan whole; remove it. These are: -%s", what, strings.Join(allowed, ", -"))
}

var (
	// idleOptions make ansible-playbook run no task for real, or only some.
	idleOptions = []string{
		"--check", "--syntax-check", "--step", "--start-at-task", "--list-hosts", "--list-tasks", "--list-tags", "--help", "--version",
	}
	// idleLetters are -C and -h, alone or after other letters that take no value.
	idleLetters    = regexp.MustCompile(`^-[vbDkKJ]*[Ch]`)
	optionAndValue = regexp.MustCompile(`^--[\w-]+\s`)
)

// idles also knows an option by its first letters, as Ansible does.
func idles(option string) bool {
	abbreviates := func(full string) bool { return len(option) > len("--") && strings.HasPrefix(full, option) }
	return idleLetters.MatchString(option) || strings.HasPrefix(option, "--list-") || slices.ContainsFunc(idleOptions, abbreviates)
}

func checkAnsibleArgs(args []string, where lines, key string) error {
	for i, arg := range args {
		option, _, _ := strings.Cut(arg, "=")
		switch {
		case idles(option):
			return where.mistakeIn(key, i, "%s would keep the approved playbook from running in full; remove it", option)
		case optionAndValue.MatchString(arg):
			return where.mistakeIn(key, i, "there is no shell, so write the words as a list: [--limit, web]")
		}
	}
	return nil
}
