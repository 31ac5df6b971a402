package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// discover stores the roots that have come and gone. Each node then makes its environments anew, and looks again.
func (n *noticer) discover(ctx context.Context, found *source.NewRoots) error {
	err := n.db.Batch(ctx, func(b envtx.Batch) error {
		if b.Catalog != n.catalog { // which may have seen a later head
			return nil
		}
		d := discovery{Batch: b, head: found.Head, roots: b.Catalog.Config.Roots.Next(rand.Text()), now: n.db.Now()}
		for key, changes := range found.Changes {
			if err := d.record(key, changes); err != nil {
				return err
			}
		}
		return b.Store.SaveRoots(ctx, d.roots)
	})
	if err != nil {
		return err
	}
	return n.db.Ready(ctx)
}

// discovery is one change of the roots.
type discovery struct {
	envtx.Batch
	head  string
	roots policy.Roots
	now   time.Time
}

func (d discovery) record(key string, changes source.RootChanges) error {
	templates := slices.DeleteFunc(slices.Clone(d.Catalog.Config.Templates), func(t *config.Template) bool { return t.Survey() != key })
	survey, seen := d.roots.Surveys[key]
	if !seen {
		survey = policy.Survey{Baseline: d.head, Roots: map[string]policy.Root{}}
		d.roots.Surveys[key] = survey
	}
	for _, dir := range changes.Came {
		root, known := survey.Roots[dir]
		root.Left = nil
		if !known {
			root.Found = d.roots.Changes
		}
		if !known && seen { // at the first look, it is whoever wrote the template that reuses a name
			var err error
			if root.Barred, err = d.namesOfOthers(templates, dir); err != nil {
				return err
			}
		}
		survey.Roots[dir] = root
	}
	for _, dir := range changes.Went {
		root := survey.Roots[dir]
		var err error
		if root.Left, err = d.leave(templates, dir); err != nil {
			return err
		}
		survey.Roots[dir] = root
		if len(root.Left) == 0 {
			delete(survey.Roots, dir)
		}
	}
	if seen || len(changes.Came) > 0 {
		return nil
	}
	return announceFor(d.Batch, templates[0], d.now, fmt.Sprintf("No root on %s matches %s yet. Each one that is added becomes an environment.", templates[0].Sample.Branch, templates[0].Dir))
}

// namesOfOthers returns the names that a new folder would get, and under which another environment has a history.
func (d discovery) namesOfOthers(templates []*config.Template, dir string) (names []string, err error) {
	for _, t := range templates {
		earlier, err := d.Store.Environment(d.Ctx, t.NameOf(dir))
		if err != nil {
			return nil, err
		}
		if earlier.Target != "" && earlier.Origin != t.Identity(dir) {
			names = append(names, earlier.Name)
		}
	}
	return names, nil
}

// leave announces that a root has gone, and returns those of its environments that have to stay.
func (d discovery) leave(templates []*config.Template, dir string) (staying []string, err error) {
	for _, t := range templates {
		env := d.Catalog.Env(t.NameOf(dir))
		if env == nil || env.Origin == nil || env.Origin.Template != t || env.Origin.Dir != dir {
			continue
		}
		err := d.Update(env.Name, func(tx *envtx.Tx) error {
			run, err := tx.OpenRun()
			if err != nil {
				return err
			}
			gone := fmt.Sprintf("%s is gone from %s, as of %s.", dir, env.Branch, policy.Short(d.head))
			if env.IsDeclared() || tx.Env.MayHaveResources() || run != nil && run.State == policy.Applying {
				staying = append(staying, env.Name)
				return tx.Announce(storage.Event{Text: fmt.Sprintf("%s Nothing was destroyed, so %s stays an environment.", gone, env.Name)})
			}
			tx.Env.Noticed.Settings = "" // should it come back, that is a change
			if run != nil {
				err = tx.Supersede(run, gone)
			}
			return cmp.Or(err, tx.Announce(storage.Event{Text: gone + " " + env.Name + " has no resources, and is no longer an environment."}))
		})
		if err != nil {
			return nil, err
		}
	}
	return staying, nil
}

// retire ends an environment whose root has gone. Its history stays, in case the root comes back.
func retire(tx *envtx.Tx) error {
	stored, err := tx.Store.Roots(tx.Ctx)
	if err != nil {
		return err
	}
	origin := tx.Config.Origin
	next := stored.Next(rand.Text())
	roots := next.Surveys[origin.Template.Survey()].Roots
	root := roots[origin.Dir]
	root.Left = slices.DeleteFunc(slices.Clone(root.Left), func(name string) bool { return name == tx.Env.Name })
	roots[origin.Dir] = root
	if len(root.Left) == 0 {
		delete(roots, origin.Dir)
	}
	return tx.Store.SaveRoots(tx.Ctx, next)
}

// retireDestroyed retires the environments that have neither a root nor resources any more.
func retireDestroyed(ctx context.Context, db *envtx.DB) error {
	for _, env := range db.InForce().Environments {
		if !env.IsLeftBehind() {
			continue
		}
		err := db.Update(ctx, env.Name, func(tx *envtx.Tx) error {
			run, err := tx.OpenRun()
			if err != nil || run != nil || tx.Config == nil || !tx.Config.IsLeftBehind() || tx.Env.MayHaveResources() {
				return err
			}
			return retire(tx)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// adopt is resume for a change of the roots, which concerns only the environments that come or go with it.
func adopt(b envtx.Batch, old *catalog.Catalog, now time.Time) error {
	switch restoring, err := b.Store.Restoring(b.Ctx); {
	case err != nil:
		return err
	case restoring:
		return resume(b, now)
	}
	if err := takeUp(b, now); err != nil {
		return err
	}
	stored, err := b.Store.Environments(b.Ctx)
	for _, env := range stored {
		if err != nil || old.Env(env.Name) != nil && b.Catalog.Env(env.Name) != nil {
			continue
		}
		err = b.Update(env.Name, func(tx *envtx.Tx) error {
			if err := resumeEnvironment(tx, false); err != nil || tx.Config == nil || tx.Env.LastRun == 0 {
				return err
			}
			return tx.Enqueue(storage.ShowJob{Run: tx.Env.LastRun}) // it may have been drawn with no rules
		})
	}
	return err
}

// refusalsShown is how many folders one announcement names.
const refusalsShown = 10

// announceRefusals tells of each folder once.
func announceRefusals(b envtx.Batch, now time.Time) error {
	fresh := map[*config.Template][]string{}
	for _, r := range b.Catalog.Config.Refused {
		first, err := b.Store.FirstTime(b.Ctx, fmt.Sprintf("refused %x", sha256.Sum256(fmt.Append(nil, r.Template.Name, r.Found, r))))
		if err != nil {
			return err
		}
		if first {
			fresh[r.Template] = append(fresh[r.Template], r.String())
		}
	}
	for t, lines := range fresh {
		if more := len(lines) - refusalsShown; more > 0 {
			lines = append(lines[:refusalsShown], fmt.Sprintf("`plangate doctor` lists %d more.", more))
		}
		if err := announceFor(b, t, now, strings.Join(lines, "\n")); err != nil {
			return err
		}
	}
	return nil
}

// announceUnreadable speaks once for each template that has never seen its branch, and so has no environment to speak for it.
func (n *noticer) announceUnreadable(ctx context.Context, branch *source.Branch, cause error) error {
	unseen := slices.DeleteFunc(slices.Clone(branch.Templates), func(t *config.Template) bool {
		return n.catalog.Config.Roots.Surveys[t.Survey()].Baseline != ""
	})
	return envtx.InBatches(ctx, n.db, unseen, func(b envtx.Batch, t *config.Template) error {
		if first, err := b.Store.FirstTime(ctx, "unreadable "+t.Survey()); err != nil || !first {
			return err
		}
		return announceFor(b, t, n.db.Now(), fmt.Sprintf(
			"GitHub: I cannot read branch %s of %s, so I have found no environments there. I keep trying.\n%s", branch.Name, branch.Repo, cause))
	})
}

// announceFor audits something about a template, and tells its channel.
func announceFor(b envtx.Batch, t *config.Template, now time.Time, text string) error {
	id, err := b.Store.Record(b.Ctx, storage.Event{At: now, Kind: storage.Announced, Env: t.Name, Text: b.Catalog.Mask.String(text)})
	channel := b.Catalog.Config.ChannelOf(t)
	if err != nil || channel == "" {
		return err
	}
	return b.Enqueue(storage.AnnounceJob{Event: id, Channel: string(channel)})
}
