package ansible

import (
	"regexp"
	"slices"
)

const (
	checkModeVariable = "ansible_check_mode"
	anyHost           = ""
)

// taint knows the variables whose value in check mode says nothing about the real run: by name, then by host.
// The entry for anyHost stands for the hosts that have none.
type taint map[string]map[string]bool

// record notes what a task has set. A name that is registered afresh by a task that is not blind is clean again.
func (t taint) record(host string, from *task, blind bool) {
	if from.RunOnce {
		host = anyHost
	}
	if from.Register != "" {
		t.set(from.Register, host, blind)
	}
	if blind {
		for _, fact := range from.Facts {
			t.set(fact, host, true)
		}
	}
}

func (t taint) set(name, host string, tainted bool) {
	if t[name] == nil || host == anyHost {
		t[name] = map[string]bool{}
	}
	t[name][host] = tainted
}

// find returns the first tainted variable that the Jinja expressions name, or "".
func (t taint) find(host string, expressions ...[]string) string {
	for _, expression := range slices.Concat(expressions...) {
		owner := host
		if indirect.MatchString(expression) {
			owner = anyHost
		} else {
			expression = notVariables.ReplaceAllString(expression, " ")
		}
		for _, name := range identifier.FindAllString(expression, -1) {
			if t.has(name, owner) {
				return name
			}
		}
	}
	return ""
}

func (t taint) has(name, host string) bool {
	if name == checkModeVariable {
		return true
	}
	if host == anyHost {
		for _, tainted := range t[name] {
			if tainted {
				return true
			}
		}
	}
	if tainted, ok := t[name][host]; ok {
		return tainted
	}
	return t[name][anyHost]
}

var (
	identifier = regexp.MustCompile(`[\pL_][\pL\pN_]*`)
	// notVariables are strings and attributes.
	notVariables = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\.[\pL_][\pL\pN_]*`)
	// indirect expressions can name a variable, of any host, in a string or an attribute.
	indirect = regexp.MustCompile(`\b(?:hostvars|vars|lookup|query|q)\b|['"]\{\{`)
)
