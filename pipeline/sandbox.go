package pipeline

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/runner"
	"github.com/plangate/plangate/pipeline/internal/sandbox"
)

// HideFromTools has the sandbox hide the configuration's file and every _FILE secret, also those of another queue.
func HideFromTools(c *config.Config, configFile string, lookup config.Lookup) error {
	files := []string{configFile}
	noteFile := func(name string) (string, bool) {
		if file, set := lookup(name); set && file != "" && strings.HasSuffix(name, "_FILE") {
			files = append(files, file)
		}
		return "", false // so nothing is read
	}
	var queues []string
	for _, env := range c.Entries() {
		queues = append(queues, string(env.Queue))
	}
	config.SurveySecrets(c, noteFile, queues...)
	for _, variable := range os.Environ() { // those of folders that have yet to come
		name, _, _ := strings.Cut(variable, "=")
		if slices.ContainsFunc(c.Templates, func(t *config.Template) bool { return t.Chooses(strings.TrimSuffix(name, "_FILE")) }) {
			noteFile(name)
		}
	}
	for _, file := range files {
		path, err := filepath.Abs(file)
		if err != nil {
			return err
		}
		sandbox.Hide(c.DataDir, path)
	}
	return nil
}

// CheckSandbox refuses a kernel, or a layout of files, with which this node's tools cannot be kept apart from it.
func CheckSandbox(c *config.Config, secrets *config.Secrets, log *slog.Logger) error {
	shared := runner.Sandbox(c)
	for _, env := range secrets.Runs(c) {
		if err := runner.CheckSandbox(c, shared, env, secrets.Tools[env.Name]); err != nil {
			return err
		}
	}
	if abi, err := sandbox.ABI(); err == nil && c.Sandbox != config.SandboxOff && abi < sandbox.SafeABI {
		log.Warn("the sandbox is weaker on this kernel", "landlock_abi", abi, "gaps", sandbox.Gaps(abi))
	}
	return nil
}

// CanSandbox reports whether this machine can confine the tools.
func CanSandbox() bool {
	_, err := sandbox.ABI()
	return err == nil
}
