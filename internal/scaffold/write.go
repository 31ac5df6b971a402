package scaffold

import (
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/plangate/plangate/internal/config"
)

// SchemaFile is what the draft expects to find beside it, for editors.
const SchemaFile = "plangate.schema.json"

const draft = `# yaml-language-server: $schema=./` + SchemaFile + `
#
# Keep this file on the server, not in the repository: a pull request must not be able to rewrite the gate.
# Fill in the placeholders, which say REPLACE, then run ` + "`plangate doctor`" + `.

# The database, the seal key and the workspaces. On a server, /var/lib/plangate is usual.
data_dir: %s
%s
# Each person's GitHub login and Slack member id (Copy member ID, in their profile).
%s
# Those of them who may unfreeze, and clear an interrupted apply.
admins: []

# For every environment, unless it has its own.
defaults:
  repo: %s
  branch: %s
  # A channel's id, or its "#name" in quotes.
  channel: %s
  # Logins from people. Nobody approves their own change: for a team of one, add self_approval: true.
  approvers: [%s]
  # The tools do not inherit credentials from the bot's environment. Pass on each that they need:
  # secrets:
  #   AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY}

environments:
%s`

// Write writes the draft as YAML, with placeholders for what a clone cannot tell.
func (d *Draft) Write(w io.Writer, dataDir string) error {
	approvers := slices.Clone(d.logins)
	for len(approvers) < 2 { // an author cannot approve
		approvers = append(approvers, fmt.Sprint(config.PlaceholderLogin, len(approvers)+1))
	}
	var github, people, environments yamlLines
	github.add(d.remote.apiURL != "", "\ngithub:\n  api_url: %s", text(d.remote.apiURL))
	people.add(len(d.logins) > 0, "# The logins come from recent commits: remove anyone who should not approve.")
	people.add(true, "people:")
	for i, login := range approvers {
		people.add(true, "  - {github: %s, slack: %s%d}", text(login), config.PlaceholderSlackID, i+1)
	}
	for _, e := range d.Environments {
		e.write(&environments)
	}
	_, err := fmt.Fprintf(w, draft, text(dataDir), &github, &people,
		text(string(d.remote.repo)), text(d.branch), config.PlaceholderChannel, list(approvers), &environments)
	return err
}

func (e Environment) write(y *yamlLines) {
	y.add(e.Roots > 0, "  # A template: each root that matches is an environment, also one that is added later.")
	y.add(true, "  %s:", text(e.Name))
	y.add(len(e.Except) > 0, "    except: [%s]", list(e.Except))
	y.add(len(e.After) > 0, "    after: [%s]", list(e.After))
	if t := e.Terraform; t != nil {
		y.add(true, "    terraform:\n      dir: %s", folder(t.Dir))
		y.add(t.Tofu, "      binary: tofu")
		y.add(t.Workspace != "", "      workspace: %s", text(t.Workspace))
		y.add(len(t.VarFiles) > 0, "      var_files: [%s]", list(t.VarFiles))
	}
	if a := e.Ansible; a != nil {
		y.add(true, "    ansible:\n      dir: %s\n      playbook: %s", folder(a.Dir), text(a.Playbook))
		y.add(len(a.Inventory) > 0, "      inventory: [%s]", list(a.Inventory))
	}
}

type yamlLines struct{ strings.Builder }

func (y *yamlLines) add(wanted bool, format string, values ...any) {
	if wanted {
		fmt.Fprintf(y, format+"\n", values...)
	}
}

var (
	plainText = regexp.MustCompile(`^(\.|(\.\./)*[A-Za-z_/][\w./-]*)$`)
	keyword   = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

// text writes a name so that any YAML reader, and any terminal, takes it for text. YAML has all of Go's escapes.
func text(name string) string {
	if plainText.MatchString(name) && !keyword.MatchString(name) {
		return name
	}
	return strconv.Quote(name)
}

// folder keeps a space at either end from being trimmed.
func folder(dir string) string {
	if strings.TrimSpace(dir) != dir {
		dir = "./" + dir + "/"
	}
	return text(dir)
}

func list(names []string) string {
	written := make([]string, len(names))
	for i, name := range names {
		written[i] = text(name)
	}
	return strings.Join(written, ", ")
}

// few is list for a sentence, which may be about a hundred roots.
func few(names []string) string {
	const most = 5
	if len(names) <= most {
		return list(names)
	}
	return fmt.Sprintf("%s and %d more", list(names[:most]), len(names)-most)
}

// Describe says in one line what the environment runs.
func (e Environment) Describe() string {
	var parts []string
	if t := e.Terraform; t != nil {
		parts = append(parts, e.describeRoots())
		if len(t.VarFiles) > 0 {
			parts[0] += " with " + list(t.VarFiles)
		}
	}
	if a := e.Ansible; a != nil {
		play := "playbook " + text(path.Join(a.Dir, a.Playbook))
		if len(a.Inventory) > 0 {
			play += " on " + list(a.Inventory)
		}
		parts = append(parts, play)
	}
	if len(e.After) > 0 {
		parts = append(parts, "after "+strings.Join(e.After, ", "))
	}
	return strings.Join(parts, "; ")
}
