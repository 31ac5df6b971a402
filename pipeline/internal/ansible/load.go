package ansible

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/plangate/plangate/policy"
)

// statusCrashed is how Ansible ends after an exception that it did not expect.
const statusCrashed = 250

// withoutInventory leaves only the inventory plugin that reads no file and runs no program.
var withoutInventory = []string{
	"ANSIBLE_INVENTORY_ENABLED=host_list",
	"ANSIBLE_INVENTORY_UNPARSED_FAILED=false",
	"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=false",
	"ANSIBLE_HOST_PATTERN_MISMATCH=ignore",
}

// needsInventory matches the complaint about a play keyword, such as `hosts`, that is computed from the inventory.
// Ansible gets that far only once the whole playbook has loaded.
var needsInventory = regexp.MustCompile(`field '\w+' has an invalid value, which includes an undefined variable|Error processing keyword`)

// origin matches where a mistake is, as newer and as older Ansible says it.
var origin = regexp.MustCompile(`(?m)^Origin: (.+?):(\d+)(?::\d+)?$|The error appears to be in '(.+)': line (\d+)(?s:.*)`)

// Loads returns Ansible's words if the playbook cannot be loaded. It needs no hosts and runs no inventory script.
func (p Playbook) Loads(ctx context.Context) (problem string, err error) {
	refusal, err := p.load(ctx)
	if refusal == nil {
		return "", err
	}
	return refusal.complaint(), nil
}

// Syntax is Loads for a guardrail: it says where the mistake is, and a crash of Ansible's is an error.
func (p Playbook) Syntax(ctx context.Context) ([]policy.Violation, error) {
	refusal, err := p.load(ctx)
	if refusal == nil {
		return nil, err
	}
	words := refusal.complaint()
	if refusal.status == statusCrashed || !messageStart.MatchString(words) {
		return nil, errors.New(words)
	}
	text := messageStart.ReplaceAllString(origin.ReplaceAllString(words, ""), "")
	violation := policy.Violation{Text: strings.Join(strings.Fields(text), " ")}
	if at := origin.FindStringSubmatch(words); at != nil {
		violation.File = at[1] + at[3]
		violation.Line, _ = strconv.Atoi(at[2] + at[4])
	}
	return []policy.Violation{violation}, nil
}

// load returns how Ansible ended if it refused the playbook.
func (p Playbook) load(ctx context.Context) (*exit, error) {
	r, err := p.play(ctx, invocation{flags: []string{"--syntax-check"}, env: withoutInventory})
	if err != nil || r.status == 0 || needsInventory.MatchString(r.stderr) || noHostSelected.MatchString(r.stderr) {
		return nil, err
	}
	return &r.exit, nil
}
