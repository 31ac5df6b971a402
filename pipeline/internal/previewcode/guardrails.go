package previewcode

import (
	"cmp"
	"path"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
)

func (f *finder) guardrails() {
	for _, g := range f.spec.Guardrails {
		switch {
		case len(g.Run) > 0:
			f.addScripts("the guardrail "+g.Name, commandLine(g.Run), cmp.Or(string(g.Dir), "."))
		case g.Name == "ansible-lint" && f.spec.AnsibleDir != "":
			f.lintRules()
		}
	}
}

func commandLine(words []string) string {
	var line strings.Builder
	for _, word := range words {
		if strings.Contains(word, " ") {
			word = `"` + word + `"`
		}
		line.WriteString(word + " ")
	}
	return line.String()
}

func (f *finder) hasBuiltIn(name string) bool {
	for _, g := range f.spec.Guardrails {
		if g.Name == name && len(g.Run) == 0 {
			return true
		}
	}
	return false
}

// lintRules notes the Python that ansible-lint is told to load.
func (f *finder) lintRules() {
	for _, dir := range upwards(f.spec.AnsibleDir) {
		for _, name := range []string{".ansible-lint", ".ansible-lint.yml", ".ansible-lint.yaml", ".config/ansible-lint.yml", ".config/ansible-lint.yaml"} {
			file := path.Join(dir, name)
			text, _ := f.text(file)
			settings, _ := ansiblefile.ParseYAML(file, text) // the guardrail refuses one that cannot be read
			for _, rules := range settings.Field("rulesdir").List() {
				f.note("ansible-lint's rulesdir", span{File: file, Line: 1, Last: lastLine}, "rulesdir", file, rules.String())
				for _, base := range []string{dir, path.Dir(file), f.spec.AnsibleDir} {
					f.addPlugins("a rule of ansible-lint", from(base, rules.String()))
				}
			}
		}
	}
}

// tflintPlugins notes the programs that TFLint starts in a module's folder.
func (m *module) tflintPlugins() {
	folders := []string{".tflint.d/plugins", m.spec.Env["TFLINT_PLUGIN_DIR"]}
	for _, dir := range append(upwards(m.root), m.dir) {
		file, _ := m.parse(path.Join(dir, ".tflint.hcl"), false)
		for _, b := range file.OfKind("config") {
			folder, _ := b.Text("plugin_dir")
			folders = append(folders, folder)
		}
		for _, b := range file.OfKind("plugin") {
			if source, _ := b.Text("source"); source != "" || b.Address() != "plugin.terraform" { // that one is built in
				m.note("TFLint's "+title(b), spanOf(b.Range), "tflint", b.Address(), source)
			}
		}
	}
	for _, folder := range folders {
		for _, file := range m.filesUnder(from(m.dir, cmp.Or(folder, "/"))) {
			if strings.HasPrefix(path.Base(file), "tflint-ruleset-") {
				m.addFile("a plugin of TFLint", file)
			}
		}
	}
}
