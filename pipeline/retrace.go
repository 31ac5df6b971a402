package pipeline

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/plangate/plangate/policy"
)

// retrace holds a run that the first release traced against what is known now, since its range followed paths and its
// workspace had only what the settings named. It returns why the run is stale, or nothing.
func (p *Pipeline) retrace(ctx context.Context, j *job) (string, error) {
	run := j.run
	if run.Watched != nil {
		return "", nil
	}
	history, err := p.Store.Environment(ctx, run.Env)
	if err != nil {
		return "", err
	}
	c, err := p.checkout(ctx, j.env, run.Commit)
	if err != nil {
		return "", err
	}
	defer c.close()
	found, err := findRange(ctx, j.env, history, run, c)
	if err != nil {
		return "", err
	}
	commits, _, err := p.explain(ctx, run, history, c.mirror, found)
	if err != nil {
		return "", err
	}
	if missed, ok := run.Misses(commits); ok {
		return "This card did not name all the authors of " + policy.Short(missed.SHA) + ".", nil
	}
	changed, err := c.changed(ctx, history.Settled.Commit, run.Commit)
	if err != nil {
		return "", err
	}
	if changed.Terraform && j.root != nil && !run.Scope.Terraform {
		return "Terraform reads a file that changed, and this run has no plan.", nil
	}
	for _, file := range c.watched.Files(c.tree) {
		// Init removes a .terraform that was committed, and an apply's keys take the place of any such file.
		_, err := os.Lstat(filepath.Join(j.workspace, file.Path))
		if errors.Is(err, fs.ErrNotExist) && !strings.Contains(file.Path, ".terraform/") && !j.writesFromOutput(file.Path) {
			return "The code may read " + file.Path + ", which this run was previewed without.", nil
		}
	}
	return "", nil
}

func (j *job) writesFromOutput(path string) bool {
	if a := j.env.Ansible; a != nil {
		for file := range a.FilesFromOutputs {
			if name, _ := a.Dir.Join(file); name == path {
				return true
			}
		}
	}
	return false
}
