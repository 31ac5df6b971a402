package policy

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
