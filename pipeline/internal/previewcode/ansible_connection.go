package previewcode

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// connectionVariable chooses a program that every task starts, or the arguments of one.
	connectionVariable = regexp.MustCompile(`^(ansible_((\w+_)?(executable|exe|flags|interpreter|args|proxy_command|pkcs11_provider)|` +
		`check_mode|rsync_path|interpreter_python\w*)|become_(exe|flags)|discovered_interpreter_\w+)$`)
	// unquotedVariable reaches ssh or a shell as it is, which matters unless it is a plainName.
	unquotedVariable = regexp.MustCompile(`^ansible_((ssh_)?host|remote_tmp)$`)
	plainName        = regexp.MustCompile(`^([\w/.~$:[][\w/.~$:%@{}\]-]*)?$`)
	// systemProgram is one that a host has anyway.
	systemProgram = regexp.MustCompile(`^(auto(_legacy)?(_silent)?|\{\{ ?ansible_playbook_python ?\}\}|/usr/libexec/platform-python|` +
		`(/usr/bin/env |(/usr(/local)?)?/bin/)?(python[\d.]*|pip[\d.]*|(ba)?sh|sudo|ssh|git|npm|gem|rsync))$`)
	// loadsCode has a shell, the linker or an interpreter run something else. Ansible does not quote a name.
	loadsCode = regexp.MustCompile(`^((LD|DYLD)_\w+|PYTHON(PATH|HOME|STARTUP|USERBASE|WARNINGS|BREAKPOINT)|BASH_ENV|PERL5\w+|RUBY(OPT|LIB)|` +
		`NODE_OPTIONS|GIT_(SSH\w*|CONFIG\w*|ASKPASS|EXEC_PATH)|(SSH|SUDO)_ASKPASS|PATH)$|[^\w.-]`)
)

func (a *ansible) addIfConnection(f field, in context) {
	names := []string{f.Key}
	if strings.Contains(f.Key, "{") {
		names = a.expand(f.Key, in, 0)
	}
	isOdd := unquotedVariable.MatchString(f.Key) && !plainName.MatchString(jinjaTag.ReplaceAllString(f.Value.String(), "x"))
	if isOdd || slices.ContainsFunc(names, connectionVariable.MatchString) {
		a.addProgram(f.Key, f, in)
	}
}

// addProgram notes a setting that chooses a program. It says the same for one more host, so its place is no part of it.
func (a *ansible) addProgram(what string, f field, in context) {
	if f.Value == nil || f.File == "" || f.Value.IsText && (f.Value.Text == "" || systemProgram.MatchString(f.Value.Text)) {
		return
	}
	parts := []string{"setting", f.Key, a.meanings.of(f.Value)}
	if f.Value.Encrypted {
		parts = append(parts, f.Value.Text)
	}
	a.note(what, f.Span, parts...)
	a.addVariablesIn(what, f, in)
	f.Value.EachText(func(n *node) { a.addCommand(what, n.Text, in) })
}

// addEnvironment searches the environment keyword, which may get its maps from variables.
func (a *ansible) addEnvironment(environment field, owner *node, in context) {
	values := []field{environment}
	seen := map[*node]bool{environment.Value: true}
	for i := 0; i < len(values); i++ {
		for _, item := range values[i].Value.List() {
			for _, f := range item.AllFields() {
				// A command is not run in check mode, and nor is its PATH used.
				if loadsCode.MatchString(f.Key) && (f.Key != "PATH" || !takesCommand.MatchString(a.callOf(owner).module)) {
					a.addProgram(f.Key+" in an environment", f, in)
					a.addFoldersIn(f, in)
				}
			}
			for _, t := range tagsIn(item.String()) {
				if slices.ContainsFunc(t.tokens, func(token string) bool { return isString(token) && isLoader(token[1:len(token)-1]) }) {
					a.addProgram("an environment", values[i], in)
				}
				for _, reference := range t.variables() {
					for _, f := range a.definitionsOf(reference, in) {
						if !seen[f.Value] {
							seen[f.Value] = true
							values = append(values, f)
						}
					}
				}
			}
		}
	}
}

func isLoader(name string) bool { return identifier.MatchString(name) && loadsCode.MatchString(name) }

// addFoldersIn notes the code in the repository's folders on a search path.
func (a *ansible) addFoldersIn(f field, in context) {
	for _, list := range a.expand(f.Value.String(), in, 0) {
		for dir := range strings.SplitSeq(list, ":") {
			if dir == "" || strings.Contains(dir, gap) {
				continue
			}
			for _, file := range a.filesUnder(from(in.playbookDir, dir)) {
				if !dataFile.MatchString(file) {
					a.addFile("code on "+f.Key, file)
				}
			}
		}
	}
}
