package runner

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/plangate/plangate/internal/yamllimit"
	"github.com/plangate/plangate/pipeline/internal/ansible"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/policy/secret"
)

// learnVariables teaches m the variables with a secret's name that a playbook has in its files, arguments and environment.
// What cannot be read is Ansible's to report.
func learnVariables(m *mask.Masker, pb ansible.Playbook) {
	m.AddEnvironment(pb.Runner.Env)
	places := []string{pb.Root}
	for i, arg := range pb.Args {
		previous := pb.Args[max(i-1, 0)]
		if extra, ok := optionValue(previous, arg, "-e", "--extra-vars"); ok {
			if file, isFile := strings.CutPrefix(extra, "@"); isFile {
				places = append(places, file)
			} else {
				secret.Walk("", extra, m)
			}
		} else if inventory, ok := optionValue(previous, arg, "-i", "--inventory"); ok {
			beside := filepath.Dir(inventory)
			places = append(places, inventory, filepath.Join(beside, "group_vars"), filepath.Join(beside, "host_vars"))
		}
	}
	seen := map[string]bool{}
	for _, place := range places {
		if !filepath.IsAbs(place) {
			place = filepath.Join(pb.Dir, place)
		}
		_ = filepath.WalkDir(place, func(path string, entry fs.DirEntry, _ error) error {
			switch {
			case entry == nil: // there is no such place
			case entry.IsDir() && (seen[path] || path != place && holdsNoVariables(entry.Name())):
				return fs.SkipDir
			case !entry.IsDir() && !seen[path]:
				learnVariablesIn(m, path)
			}
			seen[path] = true
			return nil
		})
	}
}

func optionValue(previous, arg, short, long string) (value string, ok bool) {
	if previous == short || previous == long {
		return arg, true
	}
	if value, ok := strings.CutPrefix(arg, long+"="); ok {
		return value, true
	}
	value, ok = strings.CutPrefix(arg, short)
	return value, ok && value != ""
}

// holdsNoVariables also passes over tests, whose passwords are common words.
func holdsNoVariables(folder string) bool {
	return strings.HasPrefix(folder, ".") || slices.Contains([]string{"tests", "molecule", "node_modules", "venv", "ansible_collections"}, folder)
}

func learnVariablesIn(m *mask.Masker, path string) {
	if !slices.Contains([]string{"", ".yml", ".yaml", ".json", ".ini"}, filepath.Ext(path)) && !strings.Contains(path, "_vars/") {
		return
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > yamllimit.MaxBytes {
		return
	}
	content, _ := os.ReadFile(path)
	if bytes.IndexByte(content, 0) >= 0 || !secret.MayHold(content) {
		return
	}
	text := strings.TrimPrefix(string(content), "\ufeff")
	var variables any
	if yamllimit.Check(text) == nil && !hasAliases.MatchString(text) && yaml.Unmarshal([]byte(text), &variables) == nil {
		if _, isText := variables.(string); !isText && !iniSection.MatchString(text) {
			secret.Walk("", variables, m)
			return
		}
	}
	m.AddWithin(text)
}

var (
	// hasAliases keeps a file from the parser, since a few lines of them can stand for billions of values.
	hasAliases = regexp.MustCompile(`(?:^|[\s\[,])\*[\w-]`)
	iniSection = regexp.MustCompile(`(?m)^\[[\w:-]+\]\s*$`)
)
