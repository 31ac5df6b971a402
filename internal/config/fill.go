package config

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// grant is something on the server that a setting gives an environment: a secret, a file, a user or a queue.
type grant struct {
	kind grantKind
	name string
}

type grantKind string

const (
	secretGrant grantKind = "the secret"
	fileGrant   grantKind = "the path"
	userGrant   grantKind = "the user"
	queueGrant  grantKind = "the queue"
)

// asking is how an entry comes by a grant.
type asking struct {
	grant
	// spelling is the name with braces around what a folder put in it. Only entries that spell a grant alike share it.
	spelling string
	chosenBy []string // those folders' names; none if the file names it outright
}

// filling puts one root's values into an entry.
type filling struct {
	values values
	asks   []asking
}

// fill returns a copy of n, which is the value of that dotted key.
func (f *filling) fill(n *node, key string) *node {
	filled := &node{kind: n.kind, line: n.line, text: n.text}
	if n.kind == scalar {
		filled.text = f.text(n.text, key)
	}
	for _, item := range n.items {
		filled.items = append(filled.items, f.fill(item, key))
	}
	for _, own := range n.fields {
		own.value = f.fill(own.value, key+"."+own.key)
		if key == ".ansible.files_from_outputs" { // no other key is a folder's to choose
			own.key = pattern(own.key).fill(f.values)
		}
		filled.fields = append(filled.fields, own)
	}
	return filled
}

func (f *filling) text(written, key string) string {
	filled := written
	if strings.Contains(written, "{") {
		filled = braces.ReplaceAllStringFunc(written, f.inBraces)
	}
	switch file := filled[strings.LastIndexAny(filled, "=@")+1:]; {
	case key == ".run_as":
		f.ask(grant{userGrant, filled}, written)
	case key == ".queue":
		f.ask(grant{queueGrant, filled}, written)
	case path.IsAbs(file):
		f.ask(grant{fileGrant, path.Clean(file)}, written[strings.LastIndexAny(written, "=@")+1:])
	}
	return filled
}

func (f *filling) inBraces(written string) string {
	switch {
	case strings.HasPrefix(written, "{{"):
		return written
	case strings.HasPrefix(written, "$"):
		inside := written[len("${") : len(written)-1]
		name := f.values.replace(inside, func(value string) string { return strings.ToUpper(forVariable.Replace(value)) })
		f.ask(grant{secretGrant, name}, inside)
		return "${" + name + "}"
	default:
		return pattern(written).fill(f.values)
	}
}

func (f *filling) ask(g grant, written string) {
	a := asking{grant: g}
	a.spelling = f.values.replace(written, func(value string) string {
		a.chosenBy = append(a.chosenBy, value)
		return "{" + value + "}"
	})
	f.asks = append(f.asks, a)
}

// grants are those that are given, each to the first that asked.
type grants map[grant]given

type given struct{ spelling, to string }

// key makes one of NAME and NAME_FILE, since either reads the other's secret.
func (g grant) key() grant {
	if g.kind == secretGrant {
		g.name = strings.TrimSuffix(g.name, "_FILE")
	}
	return g
}

func (all grants) give(asks []asking, to string) {
	for _, a := range asks {
		all[a.key()] = cmp.Or(all[a.key()], given{a.spelling, to})
	}
}

// refusal says why a folder may not have all that its name asks for, or is empty.
func (all grants) refusal(asks []asking) string {
	for _, a := range asks {
		owner, taken := all[a.key()]
		chooses := "its name would choose " + string(a.kind) + " " + a.name
		switch {
		case len(a.chosenBy) == 0:
		case taken && owner.spelling != a.spelling:
			return chooses + ", which belongs to " + owner.to
		case a.kind != secretGrant:
		case a.key() != a.grant, ownSecret.MatchString(a.name), IsProviderCredential(a.name):
			return chooses + ", which is not its own"
		case slices.ContainsFunc(a.chosenBy, func(value string) bool { return !canonicalValue.MatchString(value) }):
			return chooses + ", which only a name of lower-case letters, digits and single hyphens may do"
		}
	}
	return ""
}

// walk calls visit with each single value under n, and its dotted key.
func (n *node) walk(key string, visit func(key string, value *node)) {
	if n.kind == scalar {
		visit(key, n)
	}
	for _, item := range n.items {
		item.walk(key, visit)
	}
	for _, f := range n.fields {
		f.value.walk(key+"."+f.key, visit)
	}
}

// at returns the value under these keys, which is nothing if there is none.
func (n *node) at(keys ...string) *node {
	for _, key := range keys {
		_, n = n.without(key)
	}
	return n
}
