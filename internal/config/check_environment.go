package config

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/plangate/plangate/policy"
)

var (
	// An environment's name is a folder on disk, and a word in commands.
	nameShape     = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,62}$`)
	variableShape = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
	branchFault   = regexp.MustCompile(`^$|^[-/]|^refs/|[\s~^:?*\[\\]|\.\.|/$`)
)

// check validates the environment and completes its Rules.
func (e *Environment) check(people roster, where lines) error {
	at := ".environments." + e.Name
	switch {
	case !nameShape.MatchString(e.Name):
		return where.mistake(at, "name an environment with up to 63 letters, digits, dots, - and _")
	case e.Repo == "":
		return where.mistake(at+".repo", "this is required, here or under defaults: owner/name")
	case e.Channel == "":
		return where.mistake(at+".channel", `this is required, here or under defaults; a "#name" needs quotes, or YAML reads it as a comment`)
	case branchFault.MatchString(e.Branch):
		return where.mistake(at+".branch", "%q is not the plain name of a branch", e.Branch)
	case e.Terraform == nil && e.Ansible == nil:
		return where.mistake(at, "an environment needs terraform, ansible or both")
	case e.Expires <= 0:
		return where.mistake(at+".expires", "this must be longer than 0")
	case e.Timeout <= 0:
		return where.mistake(at+".timeout", "this must be longer than 0")
	}
	checks := []func(lines, string) error{
		e.checkWatch,
		e.checkVariables,
		e.checkTerraform,
		e.checkAnsible,
		e.checkRisks,
		e.checkGuardrails,
		e.checkVerify,
		e.completeSchedules,
	}
	for _, check := range checks {
		if err := check(where, at); err != nil {
			return err
		}
	}
	return e.completeRules(people, where, at)
}

func (e *Environment) completeRules(people roster, where lines, at string) (err error) {
	r := &e.Rules
	r.Approvers, r.Teams.Approvers, err = people.grantees(e.Approvers, where, at+".approvers")
	if err != nil {
		return err
	}
	r.Destroyers, r.Teams.Destroyers, err = people.grantees(e.Destroy.Approvers, where, at+".destroy.approvers")
	if err != nil {
		return err
	}
	r.BreakGlass, err = people.names(e.BreakGlass, where, at+".break_glass")
	if err != nil {
		return err
	}
	switch {
	case len(r.Teams.Approvers) > 0: // how many they have is not known here
	case len(r.Approvers) == 0:
		return where.mistake(at+".approvers", "this is required: a list of logins from people")
	case e.Approvals > len(r.Approvers):
		return where.mistake(at+".approvals", "%d approvals can never be given by %d approvers", e.Approvals, len(r.Approvers))
	}
	r.Approvals = e.Approvals
	r.SelfApproval = e.SelfApproval
	r.BarMerger = e.BarMerger
	r.HoldUnknownAuthors = e.UnknownAuthors == holdUnknown
	r.Expires = time.Duration(e.Expires)
	r.Remind = time.Duration(e.Remind)
	r.Destroy = policy.DestroyRules{Never: e.Destroy.Never, Allow: e.Destroy.Allow}
	return cmp.Or(checkSeparate(e.Destroy.Never, where, at+".destroy.never"), checkSeparate(e.Destroy.Allow, where, at+".destroy.allow"))
}

func (e *Environment) checkWatch(where lines, at string) error {
	for i, written := range e.Watch {
		pattern, excluded := strings.CutPrefix(written, "!")
		cleaned, inside := RepoPath(".").Join(pattern)
		if pattern == "" || !inside || !doublestar.ValidatePattern(cleaned) {
			return where.mistakeIn(at+".watch", i, "%q is not a pattern from the top of the repository, such as scripts/**", written)
		}
		e.Watch[i] = cleaned
		if excluded {
			e.Watch[i] = "!" + cleaned
		}
	}
	return checkSeparate(e.Watch, where, at+".watch")
}

func (e *Environment) checkVariables(where lines, at string) error {
	return cmp.Or(
		checkEnv(e.Env, e.Secrets, where, at),
		checkSecrets(e.Secrets, where, at),
		checkEnv(e.Apply.Env, e.Apply.Secrets, where, at+".apply"),
		checkSecrets(e.Apply.Secrets, where, at+".apply"),
		checkSecrets(e.PullRequests.Secrets, where, at+".pull_requests"),
	)
}

func checkEnv(env map[string]string, secrets map[string]Secret, where lines, at string) error {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		_, twice := secrets[name]
		key := at + ".env." + name
		switch {
		case !variableShape.MatchString(name):
			return where.mistake(key, "that is not a name for an environment variable")
		case twice:
			return where.mistake(key, "this is under secrets too; keep one")
		case reference.MatchString(strings.ReplaceAll(env[name], TokenFileReference, "")):
			return where.mistake(key, "${…} is read only under secrets; move it there")
		}
		if err := checkTerraformArgs(name, env[name], false); err != nil {
			return where.mistake(key, "%v", err)
		}
	}
	return nil
}

func checkSecrets(secrets map[string]Secret, where lines, at string) error {
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		key := at + ".secrets." + name
		switch {
		case !variableShape.MatchString(name):
			return where.mistake(key, "that is not a name for an environment variable")
		case strings.TrimSpace(string(secrets[name])) == "":
			return where.mistake(key, "this secret is blank; give it a value or ${NAME}, or remove it")
		case strings.Contains(string(secrets[name]), TokenFileReference):
			return where.mistake(key, "the token file's path is no secret, and is filled in only under env; move it there")
		case reference.MatchString(string(secrets[name])): // judged once it is filled in
		default:
			if err := checkTerraformArgs(name, string(secrets[name]), true); err != nil {
				return where.mistake(key, "%v", err)
			}
		}
	}
	return nil
}

func (e *Environment) checkTerraform(where lines, at string) error {
	t := e.Terraform
	if t == nil {
		return nil
	}
	at += ".terraform"
	switch {
	case t.Dir == "":
		return where.mistake(at+".dir", "this is required: the root's folder in the repository")
	case !nameShape.MatchString(t.Workspace):
		return where.mistake(at+".workspace", "%q is not a name for a Terraform workspace", t.Workspace)
	}
	return cleanFiles(t.Dir, t.VarFiles, where, at+".var_files")
}

func (e *Environment) checkAnsible(where lines, at string) error {
	a := e.Ansible
	if a == nil {
		return nil
	}
	at += ".ansible"
	switch {
	case a.Dir == "":
		return where.mistake(at+".dir", "this is required: the folder in the repository where ansible-playbook runs")
	case e.Terraform == nil && (a.InventoryFromOutput != "" || len(a.FilesFromOutputs) > 0):
		return where.mistake(at, "inventory_from_output and files_from_outputs need terraform in the same environment")
	}
	for _, file := range slices.Sorted(maps.Keys(a.FilesFromOutputs)) {
		if _, inside := a.Dir.Join(file); !inside || a.FilesFromOutputs[file] == "" {
			return where.mistake(at+".files_from_outputs."+file, "write FILE: OUTPUT, with the file inside the repository, relative to ansible.dir")
		}
	}
	return cmp.Or(
		checkAnsibleArgs(a.Args, where, at+".args"),
		a.Playbooks.check(a.Dir, where, at+".playbook"),
		cleanFile(a.Dir, &a.Requirements, where, at+".requirements"),
		cleanFile(a.Dir, &a.VaultPasswordFile, where, at+".vault_password_file"),
		cleanFiles(a.Dir, a.Inventory, where, at+".inventory"),
	)
}

func cleanFiles(dir RepoPath, files []string, where lines, key string) error {
	for i := range files {
		if err := cleanFile(dir, &files[i], where, fmt.Sprintf("%s[%d]", key, i)); err != nil {
			return err
		}
	}
	return nil
}

// cleanFile takes ./name/ as name, so that another spelling is not another digest.
func cleanFile(dir RepoPath, file *string, where lines, key string) error {
	if _, inside := dir.Join(*file); !inside && !path.IsAbs(*file) {
		return where.mistake(key, "%q leaves the repository; a file on the server needs an absolute path", *file)
	}
	if *file != "" && !path.IsAbs(*file) {
		*file = path.Clean(*file)
	}
	return nil
}
