package sandbox

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// system is where programs and their settings lie, and where root could have the machine run something.
var system = []string{
	"/bin", "/boot", "/etc", "/lib", "/lib32", "/lib64", "/nix", "/proc", "/run/systemd", "/run/udev", "/sbin", "/snap",
	"/sys", "/usr", "/var/spool",
}

// loadedFrom matches the variables that name code, or settings that can name a program.
var loadedFrom = regexp.MustCompile(`^(PATH|PYTHON(PATH|HOME|USERBASE)|LD_(LIBRARY_PATH|PRELOAD)|SSL_CERT_(FILE|DIR)|` +
	`TF_CLI_CONFIG_FILE|TFLINT_PLUGIN_DIR|KUBECONFIG|AWS_CONFIG_FILE|GIT_CONFIG_(GLOBAL|SYSTEM)|` +
	`ANSIBLE_(CONFIG|LIBRARY|MODULE_UTILS|\w+_PLUGINS|(ROLES|COLLECTIONS)_PATHS?))$`)

// besideBin is the rest of an installation, such as a virtual environment with its site-packages.
var besideBin = []string{"lib", "lib64", "libexec", "share", "etc", "ssl", "versions", "pyvenv.cfg"}

// mirrorPath matches a folder of providers in Terraform's CLI configuration.
var mirrorPath = regexp.MustCompile(`\bpath\s*=\s*"(/[^"]+)"`)

// Programs returns the files and folders that make up the named programs, ours, and any that env leads to.
// A variable may be in env more than once.
func Programs(names, env []string) []string {
	paths := slices.Clone(system)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if !loadedFrom.MatchString(name) {
			continue
		}
		for _, path := range filepath.SplitList(value) {
			paths = append(paths, installation(path)...)
		}
		if name == "TF_CLI_CONFIG_FILE" {
			text, _ := os.ReadFile(value) // Terraform's to report
			for _, match := range mirrorPath.FindAllSubmatch(text, -1) {
				paths = append(paths, string(match[1]))
			}
		}
	}
	if self, err := os.Executable(); err == nil {
		paths = append(paths, self)
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			paths = slices.Concat(paths, program(path), program(interpreter(path)))
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
	slices.Sort(paths)
	return slices.Compact(paths)
}

// program takes in the installation on both ends of a link: a virtual environment's Python is one.
func program(path string) []string {
	if !filepath.IsAbs(path) {
		return nil
	}
	paths := []string{path}
	for _, folder := range []string{filepath.Dir(path), filepath.Dir(resolved(path))} {
		if isBin(folder) {
			paths = append(paths, installation(folder)...)
		}
	}
	return paths
}

func isBin(folder string) bool {
	return slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(folder))
}

func installation(path string) []string {
	paths := []string{path}
	for _, name := range besideBin {
		beside := filepath.Join(path, "..", name)
		if _, err := os.Lstat(beside); err == nil && isBin(path) {
			paths = append(paths, beside)
		}
	}
	return paths
}

// interpreter returns the program that a script's first line names, or "".
func interpreter(script string) string {
	file, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	line, _, _ := bufio.NewReader(file).ReadLine()
	command, isScript := strings.CutPrefix(string(line), "#!")
	if words := strings.Fields(command); isScript && len(words) > 0 {
		return words[0]
	}
	return ""
}
