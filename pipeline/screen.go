package pipeline

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/runner"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/policy"
)

var (
	errHeld   = errors.New("the run is held")
	errFrozen = errors.New("the preview would write to hosts under a freeze")
)

// screener reads the code that a preview would run, before it runs: new code needs a second person, and a freeze stops writes.
type screener struct {
	db      *envtx.DB
	catalog *catalog.Catalog
}

// read gives each lease its own folder.
func (s screener) read(
	ctx context.Context,
	checkout *source.Checkout,
	history *policy.Environment,
	lease string,
) (*source.Screening, error) {
	return checkout.Screen(ctx, history.Trusted(), filepath.Join(s.catalog.Config.DataDir, "screen", lease))
}

// repository screens a run's own files.
func (s screener) repository(
	ctx context.Context,
	checkout *source.Checkout,
	history *policy.Environment,
	run *policy.Run,
	commits []policy.Commit,
) (found policy.Screening, err error) {
	screening, err := s.read(ctx, checkout, history, run.Env)
	if err != nil {
		return found, err
	}
	found.Writer = s.catalog.Mask.String(history.Playbook.Writer(screening.Code()))
	found.New = s.masked(screening.New())
	if len(found.New) == 0 {
		return found, nil
	}
	if err := screening.Blame(ctx, found.New, commits); err != nil {
		return found, err
	}
	found.Approvals, err = checkout.Approvals(ctx, run, commits)
	return found, err
}

// downloads screens what a planning run has downloaded. It stops the preview with errHeld or errFrozen.
func (s screener) downloads(checkout *source.Checkout, run *policy.Run) runner.Screen {
	return func(ctx context.Context, workspace string, written []policy.PreviewCode) error {
		history, err := s.db.Store.Environment(ctx, run.Env)
		if err != nil {
			return err
		}
		downloaded, err := uncommittedCode(checkout, workspace, written)
		if err != nil {
			return err
		}
		history.Downloads = mistrustFor(written, history.Downloads)
		fresh, approvals, err := s.newDownloads(ctx, checkout, history, run, downloaded)
		if err != nil {
			return err
		}
		stop := errHeld // also if the run has ended meanwhile
		err = s.db.UpdateRun(ctx, run, policy.Planning, func(tx *envtx.Tx, run *policy.Run) error {
			run.Delay = ""
			run.Screening.Approvals = approvals
			run.Screening.Writer = cmp.Or(run.Screening.Writer, history.Playbook.Writer(downloaded))
			err := tx.ScreenDownloads(run, downloaded, fresh)
			switch {
			case run.State == policy.Held:
				stop = errHeld
			case tx.WaitsForFreeze(run) != "":
				stop = errFrozen
			default:
				stop = nil
			}
			return err
		})
		return cmp.Or(err, stop)
	}
}

func (s screener) newDownloads(
	ctx context.Context,
	checkout *source.Checkout,
	history *policy.Environment,
	run *policy.Run,
	downloaded []policy.PreviewCode,
) ([]policy.NewCode, []policy.PullApproval, error) {
	if len(history.Downloads.Unknown(downloaded)) == 0 {
		return nil, run.Screening.Approvals, nil
	}
	screening, err := s.read(ctx, checkout, history, run.Env)
	if err != nil {
		return nil, nil, err
	}
	fresh := s.masked(screening.NewDownloads(downloaded, history.Downloads))
	if len(fresh) == 0 {
		return nil, run.Screening.Approvals, nil
	}
	if err := screening.Blame(ctx, fresh, run.Range); err != nil {
		return nil, nil, err
	}
	approvals, err := checkout.Approvals(ctx, run, run.Range)
	return fresh, approvals, err
}

// unattended screens a preview that has no card to be held on: a drift check's or a pull request's.
// It refuses the repository's own code at once, and returns the screen for what is then downloaded.
func (s screener) unattended(ctx context.Context, checkout *source.Checkout, env, lease, advice string) (runner.Screen, error) {
	gate, err := s.db.Gate(ctx, env)
	if err != nil {
		return nil, err
	}
	screening, err := s.read(ctx, checkout, gate.Env, lease)
	if err != nil {
		return nil, err
	}
	judge := func(all []policy.PreviewCode, fresh []policy.NewCode) error {
		if len(fresh) > 0 {
			return s.skipped(fresh, advice)
		}
		if _, frozen := gate.Freeze(); frozen && gate.Env.Playbook.Writer(all) != "" {
			return errFrozen
		}
		return nil
	}
	return func(_ context.Context, workspace string, written []policy.PreviewCode) error {
		downloaded, err := uncommittedCode(checkout, workspace, written)
		if err != nil {
			return err
		}
		return judge(downloaded, screening.NewDownloads(downloaded, mistrustFor(written, gate.Env.Downloads)))
	}, judge(screening.Code(), screening.New())
}

func (s screener) skipped(fresh []policy.NewCode, advice string) error {
	var places []string
	for _, code := range s.masked(fresh) {
		places = append(places, code.Place()+": "+code.What)
	}
	return outcome.Failed(policy.Failure{
		Layer: policy.LayerGate, ByDesign: true, Detail: strings.Join(places, "\n"),
		Summary: "It would run new code during the preview, which no second person has accepted. " + advice,
	})
}

func (s screener) masked(fresh []policy.NewCode) []policy.NewCode {
	for i, code := range fresh {
		fresh[i].What = s.catalog.Mask.String(code.What)
		fresh[i].Lines = slices.Clone(code.Lines)
		for k, line := range code.Lines {
			fresh[i].Lines[k].Text = s.catalog.Mask.String(line.Text)
		}
	}
	return fresh
}
