package ansible

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
)

var (
	galaxyName   = regexp.MustCompile(`^[\w-]+\.[\w-]+$`)
	exactRelease = regexp.MustCompile(`^(==)?v?\d+\.\d+\.\d+([-+][\w.+-]+)?$`)
	gitAddress   = regexp.MustCompile(`^git[+@][^,]*$|^[^,]*\.git$`)
	gitCommit    = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// Pinned is requirements that install the same files every time.
type Pinned struct {
	Inputs []string // the files that decide what is installed, and from where
	names  map[string]bool
}

// PinnedBy reads requirements files, and reports whether each entry is a release on a Galaxy server, or a commit.
// A tag of a Git repository can be moved.
func (p Playbook) PinnedBy(requirementsFiles []string) (Pinned, bool) {
	config := cmp.Or(p.Runner.Getenv("ANSIBLE_CONFIG"), "ansible.cfg")
	pinned := Pinned{Inputs: []string{p.readSmall(config), p.readSmall(filepath.Join(config, "ansible.cfg"))}, names: map[string]bool{}}
	for _, file := range requirementsFiles {
		text := p.readSmall(file)
		pinned.Inputs = append(pinned.Inputs, file, text)
		document, err := ansiblefile.ParseYAML(file, text)
		if err != nil || document == nil {
			return pinned, false
		}
		for _, entry := range slices.Concat(document.Items, document.Field("roles").List(), document.Field("collections").List()) {
			if !p.pins(entry) {
				return pinned, false
			}
			pinned.names[cmp.Or(entry.Field("name").String(), entry.Field("src").String())] = true
		}
	}
	return pinned, len(pinned.names) > 0
}

func (p Playbook) pins(entry *ansiblefile.Node) bool {
	source := cmp.Or(entry.Field("src").String(), entry.Field("name").String())
	version := entry.Field("version").String()
	kind := cmp.Or(entry.Field("scm").String(), entry.Field("type").String())
	switch _, err := os.Lstat(filepath.Join(p.Dir, source)); {
	case entry.Field("include") != nil || strings.Contains(source, ","): // a comma brings a version of its own
		return false
	case kind == "git" || kind == "" && gitAddress.MatchString(source):
		return gitCommit.MatchString(version)
	default:
		inRepository := err == nil
		return cmp.Or(kind, "galaxy") == "galaxy" && galaxyName.MatchString(source) && !inRepository && exactRelease.MatchString(version)
	}
}

// InstalledOnly reports whether Install brought no dependency besides, whose version nothing pins.
func (p Playbook) InstalledOnly(pinned Pinned) bool {
	roles, _ := fs.Glob(os.DirFS(p.rolesDir()), "*") // the patterns are well formed
	collections, _ := fs.Glob(os.DirFS(p.collectionsDir()), "ansible_collections/*/*/MANIFEST.json")
	return len(roles)+len(collections) == len(pinned.names)
}

// readSmall is empty for anything but a file, since a device or a pipe may never end. A relative path starts at p.Dir.
func (p Playbook) readSmall(file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(p.Dir, file)
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := os.ReadFile(file) // Ansible's to report
	return string(text)
}
