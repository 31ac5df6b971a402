package watch

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// pattern is a folder, taken literally, and a glob for what is below it. An empty glob is the base and all below.
type pattern struct {
	base, glob string
	filesOnly  bool // a folder that matches does not bring what is below it
}

func (p pattern) matches(name string) bool {
	if name == p.base {
		return p.glob == "" || p.glob == "**"
	}
	if p.base != "." {
		rest, ok := strings.CutPrefix(name, p.base)
		if !ok || rest[0] != '/' {
			return false
		}
		name = rest[1:]
	}
	if p.glob == "" {
		return true
	}
	if p.filesOnly {
		return doublestar.MatchUnvalidated(p.glob, name)
	}
	for folder := range lineage(name) {
		if doublestar.MatchUnvalidated(p.glob, folder) {
			return true
		}
	}
	return false
}

// readings returns what text can mean: a literal path, since folders are called "[prod]" too, and a glob.
func readings(text string) (patterns []pattern, valid bool) {
	literal := strings.TrimSuffix(text, "/**")
	patterns = []pattern{{base: literal}}
	if !doublestar.ValidatePattern(text) {
		return patterns, false
	}
	if strings.ContainsAny(literal, `*?[{\`) {
		base, glob := doublestar.SplitPattern(text)
		patterns = append(patterns, pattern{base: base, glob: glob})
	}
	return patterns, true
}
