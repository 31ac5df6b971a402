package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/plangate/plangate/internal/yamllimit"
)

// Load reads and checks a configuration file. An error names the line at fault.
func Load(path string) (*Config, error) {
	raw, err := readUpTo(path, yamllimit.MaxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no configuration at %s: name yours with --config or PLANGATE_CONFIG", path)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	c, err := read(raw)
	if m, ok := errors.AsType[*mistake](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", path, m.line, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if !filepath.IsAbs(c.DataDir) {
		c.DataDir = filepath.Join(filepath.Dir(path), c.DataDir)
	}
	c.DataDir, err = filepath.Abs(c.DataDir)
	return c, err
}

// ignoredPrefix starts a top-level key that is only there to hold anchors.
const ignoredPrefix = "x-"

func read(raw []byte) (*Config, error) {
	if err := yamllimit.CheckSize(string(raw)); err != nil { // before decoding can shorten what was cut off
		return nil, asMistake(err)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	if err != nil {
		return nil, err
	}
	if err := yamllimit.Check(forParser.Replace(string(text))); err != nil {
		return nil, asMistake(err)
	}
	root, err := parse(string(text))
	if err != nil {
		return nil, err
	}
	if root.kind != mapping {
		return nil, mistakeAt(root.line, "the file should hold %s, not %s", mapping, root.kind)
	}
	root.fields = slices.DeleteFunc(root.fields, func(f field) bool { return strings.HasPrefix(f.key, ignoredPrefix) })
	where := lines{}
	root, defaults := root.without("defaults")
	// Defaults are checked alone first, so that a mistake in them is not blamed on an environment.
	where[".defaults"] = defaults.line
	if err := where.decode(defaults, reflect.ValueOf(new(*Environment)).Elem(), ".defaults"); err != nil {
		return nil, err
	}
	var all entries
	if environments := find(root.fields, "environments"); environments != nil {
		err := checkInheritance(defaults, len(environments.value.fields))
		if err == nil {
			all, err = readEntries(environments.value.fields, defaults, root.at("people"))
		}
		if err != nil {
			return nil, err
		}
		environments.value.fields = all.exact
	}
	var c *Config
	if err := where.decode(root, reflect.ValueOf(&c).Elem(), ""); err != nil {
		return nil, err
	}
	c.Templates = all.templates
	c.granted = all.granted
	for name, origin := range all.origins {
		c.Environments[name].Origin = origin
	}
	return c, c.check(where)
}

// inherit lays an environment over the defaults. Defaults for a tool that give no dir,
// such as only its binary, do not give that tool to an environment that never mentions it.
func inherit(env, defaults *node) *node {
	for _, tool := range []string{"terraform", "ansible"} {
		if rest, block := defaults.without(tool); find(env.fields, tool) == nil && find(block.fields, "dir") == nil {
			defaults = rest
		}
	}
	return env.over(defaults, reflect.TypeFor[Environment]())
}
