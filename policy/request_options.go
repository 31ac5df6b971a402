package policy

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Bounds on what one person can type, so that a card can show all of it.
const (
	mostAddresses = 20
	longestValue  = 300
)

// Option is one of a plan's lists, under the name that people type.
type Option struct {
	Name    string
	Values  *[]string
	Ansible bool   // it is the playbook's, and not Terraform's
	Example string // of one value
	valid   func(string) bool
}

// Options returns the request's lists, to read or to fill.
func (q *Request) Options() []Option {
	return []Option{
		{Name: "replace", Values: &q.Replace, Example: `aws_instance.web["blue"]`, valid: isResource},
		{Name: "target", Values: &q.Target, Example: "module.network", valid: targetAddress.MatchString},
		{Name: "limit", Values: &q.Limit, Example: "web1", valid: isHostPattern, Ansible: true},
		{Name: "tags", Values: &q.Tags, Example: "nginx", valid: isTag, Ansible: true},
		{Name: "skip-tags", Values: &q.SkipTags, Example: "reboot", valid: isTag, Ansible: true},
	}
}

const (
	identifier  = `[\pL_][\pL\pM\pN_-]*`
	instanceKey = `(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?`
	modulePath  = `(?:module\.` + identifier + instanceKey + `\.)*`
	instance    = identifier + `\.` + identifier + instanceKey
)

var (
	resourceAddress = regexp.MustCompile(`^` + modulePath + instance + `$`)
	moduleAddress   = regexp.MustCompile(`^` + modulePath + `$`) // with a dot at its end
	targetAddress   = regexp.MustCompile(`^` + modulePath + `(?:data\.)?` + instance + `$`)
	// namesFile finds what Ansible reads as a file of hosts, on the server.
	namesFile = regexp.MustCompile(`(?:^|[:\s!&])@`)
)

func isResource(text string) bool {
	return resourceAddress.MatchString(text) && !moduleAddress.MatchString(text+".")
}

func isHostPattern(text string) bool { return isTag(text) && !namesFile.MatchString(text) }

func isTag(text string) bool {
	return strings.TrimSpace(text) != "" && !strings.HasPrefix(text, "-") && !strings.Contains(text, ",")
}

// Check refuses a value that a tool could read as anything but what the option takes.
func (o Option) Check() error {
	if len(*o.Values) > mostAddresses && !o.Ansible {
		return refuse("--%s takes at most %d addresses. Merge a change for more.", o.Name, mostAddresses)
	}
	for _, value := range *o.Values {
		hidden := strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) })
		if hidden || len(value) > longestValue || !o.valid(value) {
			return refuse("--%s cannot take %.80q. Write it like --%[1]s=%[3]s.", o.Name, value, o.Example)
		}
	}
	return nil
}

// Check refuses options that make no sense, whatever the environment.
func (q Request) Check() error {
	for _, option := range q.Options() {
		if len(*option.Values) > 0 && q.Kind != AskPlan {
			return refuse("Only /plangate plan takes --%s.", option.Name)
		}
		if err := option.Check(); err != nil {
			return err
		}
	}
	return nil
}

// Fits refuses a request for a tool that the environment does not have.
func (c Command) Fits(has Tools) error {
	if !has.Terraform && (c.Action == AskDestroy || c.Action == AskUnlock) {
		return refuse("%s has no Terraform root, so there is nothing to %s.", c.Env, c.Action)
	}
	for _, option := range c.Request.Options() {
		switch {
		case len(*option.Values) == 0:
		case option.Ansible && !has.Ansible:
			return refuse("--%s is for a playbook, and %s has none.", option.Name, c.Env)
		case !option.Ansible && !has.Terraform:
			return refuse("--%s is for a Terraform root, and %s has none.", option.Name, c.Env)
		}
	}
	return nil
}

// Unmatched returns why the plan is not what was asked for, or nil. Terraform itself passes over an address that it
// does not know. inState holds the addresses of the state's instances.
func (q Request) Unmatched(plan *Plan, inState []string) *Failure {
	known := slices.Clone(inState)
	for _, change := range plan.Changes {
		known = append(known, change.Address)
	}
	for _, address := range q.Target {
		if !slices.ContainsFunc(known, func(other string) bool { return within(other, address) }) {
			return NoMatch(LayerTerraform, "--target="+address+" matches nothing in the state or the code.")
		}
	}
	for _, address := range q.Replace {
		switch {
		case slices.ContainsFunc(plan.Changes, func(c Change) bool { return c.Address == address && c.Kind() == Replace }):
		case slices.Contains(inState, address):
			return NoMatch(LayerTerraform, "--replace="+address+" would replace nothing: --target leaves it out, or the code no longer has it.")
		case slices.ContainsFunc(inState, func(other string) bool { return within(other, address) }):
			return NoMatch(LayerTerraform, "--replace="+address+" matches no single instance. Name one, with its key in brackets.")
		default:
			return NoMatch(LayerTerraform, "--replace="+address+" matches nothing in the state.")
		}
	}
	return nil
}

// within reports whether address is outer itself, one of its instances, or inside it.
func within(address, outer string) bool {
	rest, found := strings.CutPrefix(address, outer)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// NoMatch is the failure of a request that names what is not there.
func NoMatch(layer Layer, summary string) *Failure {
	return &Failure{Layer: layer, ByDesign: true, Summary: summary, Next: "Correct it, and ask again with /plangate plan."}
}
