package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
)

// currentFormat is that of new runs. Format 0 did not hash its review, its base, who asked, or the server's files.
const currentFormat = 1

// SavedHashes holds the SHA-256 of each file that a preview leaves for its apply.
type SavedHashes struct {
	Plan      string
	Workspace string
}

// Seen is what a click must quote: the digest, or the commit while there is no preview yet.
func (r *Run) Seen() string {
	if r.Digest == "" {
		return r.Commit + r.heldDownloads()
	}
	return r.Digest
}

// DigestOf binds together all that the run would execute, and all that its approver is shown of it.
func (r *Run) DigestOf(saved SavedHashes, settings string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, r.Shown(), saved.Plan, saved.Workspace, settings)))
}

// Shown is a hash of what the approver is shown. Unlike the digest, it can be checked for as long as the run is kept.
func (r *Run) Shown() string {
	type shown struct {
		Commit     string      `json:"commit"`
		Range      []Commit    `json:"range,omitempty"`
		Scope      Scope       `json:"scope"`
		Plan       *Plan       `json:"plan,omitempty"`
		Preview    *Preview    `json:"preview,omitempty"`
		Guardrails []Guardrail `json:"guardrails,omitempty"`
		Findings   []Finding   `json:"findings,omitempty"`

		Format      int          `json:"format,omitempty"`
		Base        string       `json:"base,omitempty"`
		AskedBy     string       `json:"asked_by,omitempty"`
		Review      *Review      `json:"review,omitempty"`
		ServerFiles []ServerFile `json:"server_files,omitempty"`
		Request     Request      `json:"request,omitzero"`
		Comeback    Comeback     `json:"comeback,omitzero"`
		Inherited   []Commit     `json:"inherited,omitempty"`
	}
	all := shown{
		Commit:     r.Commit,
		Range:      r.Range,
		Scope:      r.Scope,
		Plan:       r.Plan,
		Preview:    r.Preview,
		Guardrails: r.Guardrails,
		Findings:   r.Findings,
	}
	if r.Format > 0 {
		all.Format = r.Format
		all.Base = r.Base
		all.AskedBy = r.AskedBy
		all.Review = r.Review
		all.ServerFiles = r.ServerFiles
		all.Request = r.Request
		all.Comeback = r.Comeback
		all.Inherited = r.Inherited
	}
	// Hashed as it comes back from storage, where a byte that is not UTF-8 has been replaced. Plain data cannot fail.
	var stored shown
	text, _ := json.Marshal(all)
	_ = json.Unmarshal(text, &stored)
	text, _ = json.Marshal(stored)
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// Claim checks every rule once more and, if they hold, makes the run Applying. Otherwise the run expires, or goes
// back to waiting without its approvals. unverified says, by Slack id, whose membership is no longer verified, and why.
func (g Gate) Claim(r *Run, unverified map[string]string) (claimed bool, err error) {
	if r.State != Approved {
		return false, nil
	}
	if expired, err := g.Expire(r); expired || err != nil {
		return false, err
	}
	if err := g.Reconsider(r, unverified); err != nil || r.State != Approved {
		return false, err
	}
	r.StartedAt = g.Now
	return true, r.move(Applying, g.Now)
}

// Reconsider sends an approved run back to waiting if a rule no longer holds, or a decider is no longer verified.
func (g Gate) Reconsider(r *Run, unverified map[string]string) error {
	why := cmp.Or(g.Judge(r).closedReason(), g.tooLateFor(r.ReleasedFor()))
	var voided []string
	for _, d := range r.ActiveDecisions() {
		if reason := unverified[d.Slack]; reason != "" {
			why = fmt.Sprintf("%s no longer counts: %s", d.By, reason)
			voided = append(voided, d.By)
		}
	}
	if why == "" {
		return nil
	}
	r.Decisions = append(r.Decisions, Decision{Action: Reopen, At: g.Now, Reason: why, Covers: voided})
	return r.move(Waiting, g.Now)
}

// ServerFile is a file or folder outside the repository that an environment's settings name.
type ServerFile struct {
	Path string `json:"path"`
	Hash string `json:"hash"` // keyed, since such files hold secrets
}

// ChangedServerFiles returns the paths whose content is no longer what the run was previewed with.
func (r *Run) ChangedServerFiles(now []ServerFile) (paths []string) {
	for _, file := range now {
		if !slices.Contains(r.ServerFiles, file) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}
