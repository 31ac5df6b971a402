package terraform

import (
	"strings"
	"testing"
	"time"
)

const heldLock = `Error: Error acquiring the state lock

Error message: operation error S3: PutObject, https response error
StatusCode: 412, api error PreconditionFailed
Lock Info:
  ID:        6638d2a5-7f0e-4c3b-9d55-0b1f2a3c4d5e
  Path:      tfstate/own.tfstate
  Operation: OperationTypeApply
  Who:       mika@laptop
  Version:   1.11.4
  Created:   2026-03-01 09:00:00.123456789 +0000 UTC
  Info:

Terraform acquires a state lock to protect the state from being written
by multiple users at the same time.`

func TestAHeldLockIsNamed(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 30, 0, 0, time.UTC)
	const id = "its ID is 6638d2a5-7f0e-4c3b-9d55-0b1f2a3c4d5e."
	for refusal, want := range map[string]string{
		heldLock:            "mika@laptop took it 3 hours ago (apply), and " + id,
		LockFirst(heldLock): "mika@laptop took it 3 hours ago (apply), and " + id,
		strings.NewReplacer("mika@laptop", "", "OperationTypeApply", "", "2026", "").Replace(heldLock): "Someone took it, and " + id,
	} {
		if lock, found := ParseLock(refusal); !found || lock.Describe(now) != want {
			t.Errorf("got %q, want %q", lock.Describe(now), want)
		}
	}
	if lock, found := ParseLock("Error: Error acquiring the state lock\n\n  ID: of something else"); found {
		t.Errorf("found %+v", lock)
	}
}

func TestAnExcerptStartsWithTheLock(t *testing.T) {
	got := LockFirst(heldLock)
	if start := got[:130]; !strings.Contains(start, "0b1f2a3c4d5e") || !strings.Contains(start, "mika@laptop") || !strings.Contains(got, "StatusCode: 412") {
		t.Error(got)
	}
}

func TestTheAttemptThatWasRefusedIsNotTakenForTheHolder(t *testing.T) {
	const s3 = "operation error S3: PutObject, https response error\nStatusCode: 412, api error PreconditionFailed"
	for message, want := range map[string]string{"Workspace is already locked: default": "", "HTTP remote state already locked: ID=theirs": "theirs"} {
		refusal := strings.Replace(heldLock, s3, message, 1)
		shown := LockFirst(refusal)
		for _, text := range []string{refusal, shown} {
			if lock, _ := ParseLock(text); lock != (LockInfo{ID: want}) {
				t.Errorf("%s: got %+v", message, lock)
			}
		}
		if strings.Contains(shown, "mika@laptop") || !strings.Contains(shown, message) {
			t.Error(shown)
		}
	}
}
