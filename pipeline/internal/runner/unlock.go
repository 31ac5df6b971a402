package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/terraform"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// StillRunning reports whether this node has a tool running that was started under that environment's name.
func (r Runner) StillRunning(env string) bool {
	return (&Session{home: workFolder(r.Catalog.Config.DataDir, env)}).StillRunning()
}

// examine finds what an unlock would release and push. The state has been read.
func (s *Session) examine(ctx context.Context) (found policy.Recovery, err error) {
	found.From = s.run.Request.Recovery.From
	switch text, err := s.unsavedState(ctx); {
	case errors.Is(err, storage.ErrNotFound):
	case err != nil:
		return found, err
	default:
		found.State, found.Unpushed = s.compareUnsaved(text)
	}
	lock, err := s.probeLock(ctx)
	if err != nil && found.State.Hash == "" { // a root that cannot be planned can still be pushed to
		return found, err
	}
	if lock.ID != "" {
		lock = s.root.WithHolder(ctx, lock)
	}
	found.Lock = policy.StateLock{
		ID: s.mask.String(lock.ID), Who: s.mask.String(lock.Who), Operation: s.mask.String(lock.Operation), Created: lock.Created,
	}
	return found, nil
}

func (s *Session) unsavedState(ctx context.Context) (text []byte, err error) {
	_, err = s.vault.Unseal(ctx, s.run.Request.Recovery.From, storage.ErroredState, func(r io.Reader) (err error) {
		text, err = io.ReadAll(r)
		return err
	})
	return text, err
}

// compareUnsaved sets an errored.tfstate against the backend's state, or says why it must not take its place.
func (s *Session) compareUnsaved(text []byte) (_ policy.UnsavedState, unpushed string) {
	file, err := s.root.ReadState(bytes.NewReader(text))
	switch stored := s.state; {
	case err != nil || file.Lineage == "":
		return policy.UnsavedState{}, "it is encrypted, or is not a whole state"
	case stored.Lineage != "" && stored.Lineage != file.Lineage:
		return policy.UnsavedState{}, "the backend now has a state of another lineage"
	case stored.Lineage != "" && stored.Serial >= file.Serial:
		return policy.UnsavedState{}, fmt.Sprintf("its serial is %d, and the backend's state has reached %d", file.Serial, stored.Serial)
	default:
		return policy.UnsavedState{Hash: s.vault.KeyedHash(text), File: file.Version(), Stored: stored.Version()}, ""
	}
}

// probeLock returns the zero lock if the state is free.
func (s *Session) probeLock(ctx context.Context) (terraform.LockInfo, error) {
	const summary = "Whether the state is locked could not be found out."
	log, err := s.newLog()
	if err != nil {
		return terraform.LockInfo{}, err
	}
	began := time.Now()
	refusal, err := s.root.ProbeLock(ctx, log)
	if err != nil {
		return terraform.LockInfo{}, s.terraformFailed(summary, err)
	}
	if ends := s.root.HowLockEnds(); refusal != "" && ends != "" {
		return terraform.LockInfo{}, outcome.Stopped(lockedBy(s.mask.String(refusal))+" No command can release it.", ends+" Wait for that, or end it.")
	}
	lock, named := terraform.ParseLock(refusal)
	ownAttempt := lock.Created.After(began) && lock.Created.Before(time.Now()) // which some backends give for the holder
	if refusal != "" && (!named || ownAttempt) {
		return terraform.LockInfo{}, s.unlockFailed("The backend refuses to lock the state, but does not say which lock it has.", errors.New(refusal))
	}
	return lock, nil
}

// unlock releases the lock that was shown, and then pushes the state that was shown. It does neither if one has changed.
func (x *execution) unlock(ctx context.Context) error {
	shown := x.run.Request.Recovery
	var lock terraform.LockInfo
	var file string
	var err error
	if shown.State.Hash != "" {
		if file, err = x.writeUnsaved(ctx, shown.State); err != nil {
			return err
		}
	}
	if shown.Lock.ID != "" {
		if lock, err = x.probeLock(ctx); err != nil {
			return err
		}
	}
	if x.mask.String(lock.ID) != shown.Lock.ID {
		return x.stale(policy.LayerGate, "The lock "+shown.Lock.ID+" is no longer the one held, so nothing was released.", "")
	}
	log, err := x.begin(ctx, policy.LayerTerraform, &x.result.Terraform)
	if err != nil {
		return err
	}
	if lock.ID != "" {
		if err := x.root.Unlock(ctx, lock.ID, log); err != nil {
			return x.unlockFailed("The lock could not be released.", err)
		}
	}
	if file != "" {
		if err := x.root.Push(ctx, file, log); err != nil {
			return x.unlockFailed("The errored.tfstate could not be pushed. It is still kept.", err)
		}
	}
	x.result.Terraform = policy.Fully
	return x.readState(ctx)
}

func (s *Session) writeUnsaved(ctx context.Context, shown policy.UnsavedState) (file string, err error) {
	text, err := s.unsavedState(ctx)
	if err != nil {
		return "", err
	}
	if now, _ := s.compareUnsaved(text); now != shown {
		return "", s.stale(policy.LayerGate, "The state is no longer as the card showed it, so nothing was pushed.", "")
	}
	file = filepath.Join(s.scratch, "unsaved.tfstate")
	return file, os.WriteFile(file, text, 0o600)
}

func (s *Session) unlockFailed(summary string, err error) *outcome.Ending {
	e := s.toolFailed(policy.LayerTerraform, summary, err)
	e.Result.Failure.Next = "Remove the cause, and ask again with /plangate unlock " + s.env.Name + "."
	return e
}

func pushAdvice(env string) string {
	return "plangate has kept it, and /plangate unlock " + env + " pushes it once the backend takes writes again."
}
