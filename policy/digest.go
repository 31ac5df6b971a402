package policy

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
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
		return r.Commit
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
	}
	all := shown{Commit: r.Commit, Range: r.Range, Scope: r.Scope, Plan: r.Plan, Preview: r.Preview, Guardrails: r.Guardrails, Findings: r.Findings}
	if r.Format > 0 {
		all.Format = r.Format
		all.Base = r.Base
		all.AskedBy = r.AskedBy
		all.Review = r.Review
		all.ServerFiles = r.ServerFiles
	}
	// Hashed as it comes back from storage, where a byte that is not UTF-8 has been replaced. Plain data cannot fail.
	var stored shown
	text, _ := json.Marshal(all)
	_ = json.Unmarshal(text, &stored)
	text, _ = json.Marshal(stored)
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// Summary is the preview in one line, for the audit record.
func (r *Run) Summary() string {
	var parts []string
	if r.Plan != nil {
		parts = append(parts, "Terraform "+r.Plan.Totals())
	}
	if p := r.Preview; p != nil && p.Absent {
		parts = append(parts, "Ansible not previewed")
	} else if p != nil {
		parts = append(parts, fmt.Sprintf("Ansible %s to change, %d blind", count(len(p.Changed), "task"), len(p.Blind)))
	}
	return strings.Join(parts, "; ")
}
