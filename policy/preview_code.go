package policy

import (
	"fmt"
	"slices"
)

// PreviewCode is a piece of code that would run during a preview, and so before anyone has approved it.
type PreviewCode struct {
	What  string `json:"what"` // for people, such as: data "external" "ip"
	File  string `json:"file"` // from the repository's root or, if Downloaded, from the name of the download
	Lines []Line `json:"lines,omitempty"`
	// Digest changes with what the code does, and not with its layout, its comments or its place in the file.
	Digest     string `json:"digest"`
	Downloaded bool   `json:"downloaded,omitempty"` // it is in a remote module, role or collection
	Writes     bool   `json:"writes,omitempty"`     // it is a task that may change a host in check mode
}

// Line is one numbered line of a file.
type Line struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

// Place is the file, and the first line if there is one.
func (c PreviewCode) Place() string {
	if len(c.Lines) == 0 {
		return c.File
	}
	return fmt.Sprintf("%s:%d", c.File, c.Lines[0].Number)
}

// Screening is what was found by reading a run's code, before any of it ran.
type Screening struct {
	New       []NewCode      `json:"new,omitempty"`
	Approvals []PullApproval `json:"approvals,omitempty"` // asked for only if something is new
	// Writer is a task that would change a host during the preview, if there is any.
	Writer string `json:"writer,omitempty"`
}

// NewCode is preview-time code that the settled commit did not have, with only the lines that differ.
type NewCode struct {
	PreviewCode
	AfterDownload bool     `json:"after_download,omitempty"` // it was found only once modules and roles had been downloaded
	Commits       []string `json:"commits,omitempty"`        // that brought it; none if it changed outside the repository
}

// PullApproval is an approving review, on GitHub, of a pull request's final head.
type PullApproval struct {
	Pull int      `json:"pull"`
	By   Identity `json:"by"`
}

// Downloads is what is remembered of the preview-time code in remote modules, roles and collections.
// Git cannot say what they held at an earlier commit.
type Downloads struct {
	Screened bool     `json:"screened,omitempty"` // at least once since the first sight
	Admitted []string `json:"admitted,omitempty"` // digests
	Repos    []string `json:"repos,omitempty"`    // those on the bot's GitHub that they have come from, in lower case
}

// Unknown returns the code that has not been admitted.
func (d Downloads) Unknown(code []PreviewCode) []PreviewCode {
	return filter(code, func(c PreviewCode) bool { return !slices.Contains(d.Admitted, c.Digest) })
}

// Admit remembers code that may run.
func (d *Downloads) Admit(code []PreviewCode) {
	d.Screened = true
	for _, c := range d.Unknown(code) {
		d.Admitted = append(d.Admitted, c.Digest)
	}
}
