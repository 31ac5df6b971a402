package previewcode

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	word        = regexp.MustCompile(`[\pL\pN_./@*+~-]+`)
	quoted      = regexp.MustCompile(`"[^"\n]* [^"\n]*"|'[^'\n]* [^'\n]*'`)
	commandEnd  = regexp.MustCompile("[;&|\n`]|\\$\\(")
	interpreter = regexp.MustCompile(`^((ba|da|z|k)?sh|python[\d.]*|perl|ruby|node|deno|bun|php|pwsh|lua|[gm]?awk|source|[Ii]nclude|\.|eval|run|xargs)$`)
	fedToShell  = regexp.MustCompile(`\|\s*\S*(sh|python[\d.]*|perl|ruby|node|xargs)\b|\beval\b|<\(`)
	reader      = regexp.MustCompile(`^(cat|echo|printf|[ef]?grep|jq|yq|head|tail|wc|ls|stat|test|diff|cmp|base64|\w+sum|shellcheck|yamllint|ruff)$`)
	dataFile    = regexp.MustCompile(`\.(json|ya?ml|toml|ini|txt|md|rst|csv|tf|tofu|tfvars|tfstate|hcl|j2|tf?tpl|pem|crt|pub|html|lock)$`)
	importLine  = regexp.MustCompile(`\b(import|require|require_relative|use)\b`)
)

// readsUnasked are the files that a program runs without being given their names.
var readsUnasked = map[string][]string{
	"make": {"GNUmakefile", "makefile", "Makefile"}, "just": {"justfile"}, "task": {"Taskfile.yml", "Taskfile.yaml"},
	"npm": {"package.json"}, "yarn": {"package.json"}, "pnpm": {"package.json"}, "rake": {"Rakefile"},
	"pre-commit": {".pre-commit-config.yaml"}, "tox": {"tox.ini"}, "pytest": {"conftest.py"},
}

// addScripts notes the files that a command line runs if it starts in one of dirs, and those that they run in turn.
func (f *finder) addScripts(user, line string, dirs ...string) {
	for _, file := range f.scriptsIn(line, dirs) {
		f.addScript(user, file, dirs...)
	}
}

func (f *finder) addScript(user, file string, dirs ...string) {
	dirs = slices.Compact(slices.Sorted(slices.Values(dirs)))
	if !f.first(append([]string{"script", file}, dirs...)...) {
		return
	}
	f.addFile("a script that "+user+" runs", file)
	text, _ := f.text(file)
	if strings.Contains(text, "\x00") {
		return
	}
	near := append([]string{path.Dir(file)}, dirs...)
	for line := range strings.Lines(text) {
		if isBlankOrComment(line) && !strings.HasPrefix(line, "#!") {
			continue
		}
		for _, inner := range f.scriptsIn(line, near) {
			f.addScript(user, inner, dirs...)
		}
	}
}

func (f *finder) scriptsIn(line string, dirs []string) (files []string) {
	dirs = slices.Clone(dirs)
	for _, command := range commandEnd.Split(line, -1) {
		words := word.FindAllString(command, -1)
		if len(words) == 0 || reader.MatchString(path.Base(words[0])) && !fedToShell.MatchString(line) {
			continue
		}
		for _, phrase := range quoted.FindAllString(command, -1) { // a name with a space
			words = append(words, phrase[1:len(phrase)-1])
		}
		imports := importLine.MatchString(command)
		previous := ""
		for _, name := range words {
			for _, dir := range dirs {
				files = append(files, f.named(dir, name, previous, imports)...)
			}
			if previous == "cd" || previous == "-C" {
				dirs = f.withFolder(dirs, name)
			}
			if !strings.HasPrefix(name, "-") || slices.Contains([]string{"-m", "-C", "-F"}, name) {
				previous = path.Base(name)
			}
		}
	}
	return files
}

// withFolder adds the folders that a name stands for in any of dirs.
func (f *finder) withFolder(dirs []string, name string) []string {
	for _, dir := range dirs {
		if inner := f.resolve(from(dir, name)); f.isDir(inner) && !slices.Contains(dirs, inner) {
			dirs = append(slices.Clip(dirs), inner)
		}
	}
	return dirs
}

// named returns the code that one word of a command may stand for.
func (f *finder) named(dir, name, previous string, imports bool) (files []string) {
	if strings.Contains(name, gap) && strings.Trim(strings.ReplaceAll(name, top, ""), "./*") == "" {
		return nil // too little to go on
	}
	if !strings.Contains(name, top) { // it may follow a variable, which most often holds the script's own folder
		name = strings.TrimPrefix(strings.TrimPrefix(name, gap+"/"), "/")
	}
	name, isSSHConfig := strings.CutPrefix(name, "-F")
	isRun := interpreter.MatchString(previous) || isSSHConfig || previous == "-F"
	files = slices.DeleteFunc(f.matching(from(dir, name), false), func(file string) bool {
		return (dataFile.MatchString(file) || path.Ext(file) == "") && !isRun && !f.isProgram(file)
	})
	others := readsUnasked[path.Base(name)]
	if imports || previous == "-m" {
		module := strings.ReplaceAll(strings.TrimLeft(name, "."), ".", "/")
		others = append(slices.Clip(others), module+".py", name+".js", name+".rb", module+".pm", name+"/index.js")
		for ; module != "." && module != "/"; module = path.Dir(module) {
			others = append(others, module+"/*.py")
		}
	}
	if isRun {
		others = append(slices.Clip(others), name+"/__main__.py", name+"/*.go", name+"/index.js", name+".js")
	}
	for _, other := range others {
		if !strings.Contains(name, gap) {
			files = append(files, f.matching(from(dir, other), false)...)
		}
	}
	return files
}

// isProgram reports whether the kernel would run a file. A text that is executable by mistake is none.
func (f *finder) isProgram(name string) bool {
	if !f.isExecutable(name) {
		return false
	}
	text, whole := f.text(name)
	return !whole || strings.HasPrefix(text, "#!") || strings.Contains(text, "\x00")
}

var runsCommand = regexp.MustCompile(`(?i)\bexec\b|credential_process|cmd-path|"executable"`)

// addClientConfig notes a kubeconfig or the like, if it has a client run a program for its credentials.
func (f *finder) addClientConfig(user, name string, dirs ...string) {
	for _, dir := range dirs {
		for _, file := range f.matching(from(dir, name), false) {
			if text, whole := f.text(file); !whole || runsCommand.MatchString(text) {
				f.addScript(user, file, dirs...)
			}
		}
	}
}

// environment notes the files that the server's settings have every tool in dir load.
func (f *finder) environment(dir string) {
	for _, name := range []string{"KUBECONFIG", "KUBE_CONFIG_PATH", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS"} {
		f.addClientConfig(name, f.spec.Env[name], dir)
	}
	for _, name := range []string{"TF_CLI_CONFIG_FILE", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_ASKPASS", "SSH_ASKPASS", "BASH_ENV"} {
		f.addScripts(name, f.spec.Env[name], dir)
	}
	for _, name := range []string{"PATH", "PYTHONPATH"} {
		for _, folder := range strings.FieldsFunc(f.spec.Env[name], func(r rune) bool { return r == ':' }) {
			for _, file := range f.matching(from(dir, folder)+"/*", false) {
				if f.isProgram(file) || path.Ext(file) == ".py" {
					f.addScript(name, file, dir)
				}
			}
		}
	}
}
