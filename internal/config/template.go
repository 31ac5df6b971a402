package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
)

// Template is an entry whose name has placeholders. Each root that matches its dir is an environment.
type Template struct {
	Name string
	Dir  string // terraform.dir or, if that has no placeholder, ansible.dir
	// Sample is the environment of a folder that is called like the placeholder. It has what they all share.
	Sample *Environment
	// OfPlaybooks: Dir is ansible.dir, and a folder matches if it has the playbook.
	OfPlaybooks bool `json:"-"`

	line     int
	written  *node // as in the file
	complete *node // with the defaults
}

// Origin is the folder that an environment was made of.
type Origin struct {
	Template *Template
	Dir      string
	Declared bool   // the file has an entry of its name
	Gone     bool   // from the branch
	Baseline string // see policy.Survey; empty until the branch has been looked at
}

// IsLeftBehind reports an environment that is kept only for the resources of a root that has gone.
func (e *Environment) IsLeftBehind() bool { return e.Origin != nil && e.Origin.Gone }

// Identity is the same for as long as one template makes the environment of the same folder names. It is empty for nil.
func (o *Origin) Identity() string {
	if o == nil {
		return ""
	}
	return o.Template.Identity(o.Dir)
}

// Identity is that of the environment that a matching folder gives.
func (t *Template) Identity(dir string) string {
	return t.valuesOf(dir).replace(t.Name, func(value string) string { return "{" + value + "}" })
}

// NameOf returns the name of the environment that a matching folder gives.
func (t *Template) NameOf(dir string) string { return pattern(t.Name).fill(t.valuesOf(dir)) }

// Survey names the branch and the folders that the template looks at. Templates that look at the same have the same.
func (t *Template) Survey() string {
	key := branchOf(t.Sample) + " " + pattern(t.Dir).anonymous()
	if t.OfPlaybooks {
		key += " " + pattern(strings.Join(t.playbooks(), " ")).anonymous()
	}
	return key
}

// branchOf has only a hash of clone_url, which may hold a password.
func branchOf(e *Environment) string {
	branch := strings.ToLower(string(e.Repo)) + "@" + e.Branch
	if e.CloneURL != "" {
		branch += fmt.Sprintf("@%.6x", sha256.Sum256([]byte(e.CloneURL)))
	}
	return branch
}

// Top returns the folder that all its roots are under.
func (t *Template) Top() string { return path.Dir(t.Dir[:placeholder.FindStringIndex(t.Dir)[0]] + "x") }

// Matches reports whether a folder fits dir, whether or not its name is acceptable.
func (t *Template) Matches(dir string) bool { return pattern(t.Dir).fits(dir) }

// Playbooks returns the paths in the repository at which a matching folder has to have its playbooks.
func (t *Template) Playbooks(dir string) (files []string) {
	for _, playbook := range t.playbooks() {
		files = append(files, path.Join(dir, pattern(playbook).fill(t.valuesOf(dir))))
	}
	return files
}

func (t *Template) playbooks() (files []string) {
	t.complete.at("ansible", "playbook").walk("", func(_ string, file *node) { files = append(files, file.text) })
	if len(files) == 0 {
		return []string{defaultPlaybook}
	}
	return files
}

func (t *Template) valuesOf(dir string) values {
	if ways := pattern(t.Dir).read(dir); len(ways) > 0 {
		return ways[0]
	}
	return nil
}

// Chooses reports whether a folder's name could make the template read that variable of the bot's environment.
func (t *Template) Chooses(variable string) (chooses bool) {
	t.complete.walk("", func(_ string, value *node) {
		for _, written := range chosenVariables(value.text) {
			chooses = chooses || written.fits(variable)
		}
	})
	return chooses
}

// chosenVariables returns the insides of each ${…} that has a placeholder.
func chosenVariables(text string) (chosen []pattern) {
	for _, written := range braces.FindAllString(text, -1) {
		if inside, is := strings.CutPrefix(written, "${"); is && placeholder.MatchString(inside) {
			chosen = append(chosen, pattern(strings.TrimSuffix(inside, "}")))
		}
	}
	return chosen
}

// Uses reports whether some folder would be given to that queue.
func (t *Template) Uses(queue string) bool {
	return pattern(cmp.Or(t.complete.at("queue").text, string(DefaultQueue))).fits(queue)
}

// Text is all that the file says of it, secrets too. It is for a keyed hash.
func (t *Template) Text() string {
	texts := map[string][]string{}
	t.complete.walk("", func(key string, value *node) { texts[key] = append(texts[key], value.text) })
	return fmt.Sprintf("%s %q", t.Name, texts)
}

func (t *Template) mistake(line int, key, format string, args ...any) error {
	return mistakeAt(line, "environments.%s%s: %s", t.Name, key, fmt.Sprintf(format, args...))
}

// newTemplate checks all that does not depend on other entries.
func newTemplate(entry field, defaults, people *node) (*Template, error) {
	t := &Template{Name: entry.key, line: entry.line, written: entry.value, complete: inherit(entry.value, defaults)}
	dir := t.complete.at("terraform", "dir")
	if !placeholder.MatchString(dir.text) {
		dir = t.complete.at("ansible", "dir")
		t.OfPlaybooks = true
	}
	t.Dir = path.Clean(strings.TrimSpace(dir.text))
	if err := cmp.Or(t.checkPatterns(), t.checkPlaceholders()); err != nil {
		return nil, err
	}
	return t, t.blame(t.where().decode(t.sample(people), reflect.ValueOf(&t.Sample).Elem(), ".environments."+t.sampleName()))
}

func (t *Template) checkPatterns() error {
	names := pattern(t.Name).placeholders()
	crowded := func(part string) bool { return len(pattern(part).placeholders()) > 1 }
	switch {
	case len(names) != len(slices.Compact(slices.Sorted(slices.Values(names)))):
		return t.mistake(t.line, "", "a placeholder may be in the name only once")
	case !sameNames(names, pattern(t.Dir).placeholders()):
		return t.mistake(t.line, "", "terraform.dir or ansible.dir must have each placeholder of the name once, and no other, such as envs/{%s}", names[0])
	case slices.ContainsFunc(strings.Split(t.Dir, "/"), crowded):
		return t.mistake(t.line, "", "each placeholder in dir matches one folder's name, so put a / between them")
	default:
		return nil
	}
}

// freeText are the keys under which braces may have a meaning of their own.
var freeText = []string{"env", "secrets", "args", "run", "reason", "verify", "except"}

// checkPlaceholders keeps them out of the settings that no folder may choose.
func (t *Template) checkPlaceholders() (err error) {
	own := pattern(t.Name).placeholders()
	t.complete.walk("", func(key string, value *node) {
		fault := func(format string, args ...any) { err = cmp.Or(err, t.mistake(value.line, key, format, args...)) }
		for _, variable := range chosenVariables(value.text) {
			foreign := slices.ContainsFunc(variable.placeholders(), func(name string) bool { return !slices.Contains(own, name) })
			if variable[0] == '{' || foreign {
				fault("start the variable with a prefix of its own, and use the name's placeholders, such as ${DB_PASSWORD_{%s}}", own[0])
			}
		}
		for _, written := range braces.FindAllString(value.text, -1) {
			name := strings.Trim(written, "{}")
			switch {
			case written != "{"+name+"}":
			case !slices.Contains(own, name):
				if !slices.ContainsFunc(strings.Split(key, "."), func(part string) bool { return slices.Contains(freeText, part) }) {
					fault("the name has no placeholder %s; did you mean {%s}?", written, Nearest(name, own))
				}
			case key == ".repo", key == ".branch", key == ".clone_url":
				fault("this says where to look for the folders, so it cannot have a placeholder")
			case strings.HasSuffix(key, ".binary"):
				fault("a folder's name must not choose a program; give that environment an entry of its own")
			case (key == ".run_as" || key == ".queue") && strings.Trim(pattern(value.text).anonymous(), "*-_.") == "":
				fault("a folder could choose any this way; give them a prefix of their own, such as tf-%s", written)
			}
		}
	})
	return err
}

func (t *Template) sampleValues() values {
	v := values{}
	for _, name := range pattern(t.Name).placeholders() {
		v[name] = strings.ToLower(strings.ReplaceAll(name, "_", ""))
	}
	return v
}

func (t *Template) sampleName() string { return pattern(t.Name).fill(t.sampleValues()) }

// sample leaves out what only a real folder's name can make right: the secrets and the people that it chooses.
func (t *Template) sample(people *node) *node {
	everyone := &node{kind: list}
	for _, person := range people.asList() {
		everyone.items = append(everyone.items, person.at("github").asList()...)
	}
	entry := new(filling).fill(t.complete, "")
	entry.walk("", func(_ string, value *node) {
		for _, variable := range chosenVariables(value.text) {
			value.text = strings.ReplaceAll(value.text, "${"+string(variable)+"}", "${"+chosenVariable+"}")
		}
	})
	entry.replacePeople(everyone)
	return (&filling{values: t.sampleValues()}).fill(entry, "")
}

// chosenVariable stands, in a sample, for each variable that a folder chooses.
const chosenVariable = "PLANGATE_CHOSEN_BY_FOLDER"

func (n *node) replacePeople(with *node) {
	for i, f := range n.fields {
		f.value.replacePeople(with)
		if f.key == "approvers" || f.key == "break_glass" {
			f.value.walk("", func(_ string, login *node) {
				if placeholder.MatchString(login.text) {
					n.fields[i].value = with
				}
			})
		}
	}
}

// where knows the lines of the template's keys, under the sample's name.
func (t *Template) where() lines {
	at := ".environments." + t.sampleName()
	where := lines{at: t.line}
	t.complete.walk(at, func(key string, value *node) { where[key] = cmp.Or(where[key], value.line) })
	return where
}

// blame puts a mistake of the sample's down to the template.
func (t *Template) blame(err error) error {
	if m, ok := errors.AsType[*mistake](err); ok {
		m.text = strings.Replace(m.text, "environments."+t.sampleName(), "environments."+t.Name, 1)
	}
	return err
}
