package ansible

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/plangate/plangate/pipeline/internal/proc"
)

const pollInterval = 100 * time.Millisecond

// invocation is what sets one call of ansible-playbook apart.
type invocation struct {
	flags []string
	env   []string
	watch func(event) // told of each event as it happens; may be nil
}

// exit is how an Ansible program ended.
type exit struct {
	status int
	stderr string
}

// run is all that we learn from one call of ansible-playbook.
type run struct {
	exit
	events []event
}

// play runs ansible-playbook with our plugin. Even with an error it returns the events so far.
func (p Playbook) play(ctx context.Context, call invocation) (run, error) {
	dir, err := os.MkdirTemp(p.Scratch, "run-")
	if err != nil {
		return run{}, err
	}
	if err := writePlugin(dir); err != nil {
		return run{}, err
	}
	search, err := p.searchEnv(ctx, map[searchPath]string{callbackPath: dir})
	if bad, ok := errors.AsType[*badConfig](err); ok {
		return run{exit: bad.exit}, nil
	} else if err != nil {
		return run{}, err
	}
	file, err := os.CreateTemp(dir, "events-")
	if err != nil {
		return run{}, err
	}
	defer func() {
		_ = file.Close()
		_ = os.Remove(file.Name()) // failing that, it goes with the scratch folder
	}()

	rollEnv, err := p.roll.open(dir)
	if err != nil {
		return run{}, err
	}

	var end exit
	ended := make(chan error, 1)
	go func() {
		var err error
		end, err = p.execute(ctx, nil, proc.Command{
			Path: p.Binary,
			// Ours come first, where no "--" or unfinished option of the user's can swallow --check.
			Args: slices.Concat(call.flags, p.Args),
			Env:  slices.Concat(p.baseEnv(), search, p.pluginEnv(file.Name()), rollEnv, call.env),
		})
		ended <- err
	}()

	events := newReader(file, newWorkspace(p.Root), listeners{
		alias:  p.Alias,
		secret: p.Secret,
		watch:  call.watch,
		mask:   p.Mask,
		key:    p.Key,
	})
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for {
		select {
		case <-poll.C:
			events.catchUp()
		case err := <-ended:
			r := run{exit: end, events: events.finish()}
			return r, cmp.Or(err, p.roll.close(r))
		}
	}
}

// pluginEnv tells the plugin where to write and, if anyone wants the vault's values, where to look for them.
func (p Playbook) pluginEnv(events string) []string {
	vaultRoot := ""
	if p.Secret != nil {
		vaultRoot = p.Root
	}
	return []string{"PLANGATE_EVENTS=" + events, "PLANGATE_VAULT_ROOT=" + vaultRoot, "PLANGATE_DIFFS="}
}

// execute runs an Ansible program in p.Dir. Its standard output is dropped unless stdout is given,
// since that of a playbook holds rendered names and whole diffs.
func (p Playbook) execute(ctx context.Context, stdout *[]byte, c proc.Command) (exit, error) {
	files, err := proc.Capture(p.Scratch)
	if err != nil {
		return exit{}, err
	}
	defer files.Discard()
	c.Dir = p.Dir
	c.Stderr = files.Stderr
	if stdout != nil {
		c.Stdout = files.Stdout
	}

	var end exit
	err = p.Runner.Run(ctx, c)
	if failed, ok := errors.AsType[*proc.ExitError](err); ok {
		end.status = failed.Code
	} else if err != nil {
		return exit{}, err
	}
	text, err := proc.Excerpt(files.Stderr)
	end.stderr = newWorkspace(p.Root).shorten(text)
	if err == nil && stdout != nil {
		*stdout, err = os.ReadFile(files.Stdout.Name())
	}
	return end, err
}
