package watch

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/tfconfig"
)

var (
	commandArguments = []string{"command", "commands", "program", "interpreter", "exec", "lifecycle_commands", "binary_path"}
	// pathArgument is a path even if nothing is known of its value. Any other argument is one if it looks like one.
	pathArgument = regexp.MustCompile(`^(source_(dir|file|path)|working_dir(ectory)?)$`)
	fileArgument = regexp.MustCompile(`^(data\.local_(sensitive_)?file\.filename|resource\.aws_lambda_(function|layer_version)\.filename|` +
		`resource\.\w+_(object|blob)\.source|resource\.docker_\w+\.context)$`)
	writtenArgument = regexp.MustCompile(`^resource\.local_(sensitive_)?file\.filename$|\.output_path$`)
)

// addArguments watches the paths among what a provider or a remote module is given. Commands run in dir.
func (m *module) addArguments(b *tfconfig.Block, argument entry, dir string) {
	if !m.descend() {
		return
	}
	defer m.ascend()
	for _, o := range argument.value {
		if o.collection == nil {
			m.addArgument(b, argument, dir, o.text)
			continue
		}
		dirs := []string{dir}
		for _, e := range o.entries {
			if e.key == "working_dir" || e.key == "working_directory" {
				dirs = append(dirs, m.workingDirs(e.value)...)
			}
		}
		for _, e := range o.entries {
			if o.isList() || slices.Contains(commandArguments, argument.key) || hasGap(e.key) {
				e.key = argument.key
			}
			if e.file == "" {
				e.place = argument.place
			}
			for i, dir := range dirs {
				if i == 0 || slices.Contains(commandArguments, e.key) || e.key == "environment" {
					m.addArguments(b, e, dir)
				}
			}
		}
	}
}

func (m *module) workingDirs(v value) (dirs []string) {
	for _, name := range v.texts() {
		if dir, _ := folderOf(m.root, name); dir != "" {
			dirs = append(dirs, path.Clean(dir))
		}
	}
	return dirs
}

func (m *module) addArgument(b *tfconfig.Block, argument entry, dir, s string) {
	c := byTerraform(argument.key, argument.place)
	if slices.Contains(commandArguments, argument.key) {
		m.mention(dir, s, c, inCommand)
		return
	}
	if !strings.Contains(s, "..") && !strings.ContainsAny(s, top+gaps) && argument.key != "chart" {
		return // it is in the root's folder, if it is a path at all
	}
	address := b.Kind + "." + strings.Join(b.Labels[:min(1, len(b.Labels))], "") + "." + argument.key
	switch {
	case argument.key == "description":
	case writtenArgument.MatchString(address):
		if !hasGap(s) {
			m.addPath(dir, s, c.guessed())
		}
	case pathArgument.MatchString(argument.key), fileArgument.MatchString(address):
		m.mentionPath(dir, s, c, true)
	case argument.key == "chart" && !escapes(s):
		m.readManifests(path.Join(dir, s), terraformTool)
	default:
		m.mention(dir, s, c, inValue)
	}
}
