package scaffold

import (
	"context"
	"fmt"
	"strings"
)

// Draft is what a clone says of the configuration that it needs.
type Draft struct {
	Top          string // the clone's top folder
	Environments []Environment
	// Warnings are guesses to check, and things to put right before the first run.
	Warnings []string

	remote remote
	branch string
	logins []string
}

// Take surveys the clone that dir is in.
func Take(ctx context.Context, dir string) (*Draft, error) {
	c, err := openClone(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer c.root.Close()
	d := &Draft{Top: c.root.Name()}
	d.warnOfUnsupported(c)
	d.Environments = gather(c, d.arrange(d.findRoots(c), d.findPlays(c)))
	switch {
	case len(d.Environments) == 0 && len(d.Warnings) > 0:
		return nil, fmt.Errorf("found nothing that plangate can run in %s. %s", d.Top, strings.Join(d.Warnings, " "))
	case len(d.Environments) == 0:
		return nil, fmt.Errorf("found no Terraform root and no playbook in %s, shared modules, examples and tests aside; "+
			"only files that Git tracks count, so `git add` any new ones", d.Top)
	}
	d.findRemote(ctx, c)
	d.logins = committers(ctx, c, d.remote.host)
	return d, ctx.Err()
}

func (d *Draft) warn(format string, args ...any) {
	d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...))
}
