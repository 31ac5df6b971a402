package git

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// attributeLine is what a line of .gitattributes says of line endings. An empty value says nothing.
type attributeLine struct {
	pattern   string // for doublestar, from the file's folder
	text, eol string
}

var attributeLines Extractor[[]attributeLine] = func(_ string, content []byte) (lines []attributeLine) {
	for text := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		if line := readAttributes(strings.TrimSpace(text)); line.text+line.eol != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func readAttributes(text string) (line attributeLine) {
	if text == "" || text[0] == '#' {
		return line
	}
	written := strings.Fields(text)[0]
	line.pattern = written
	if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] == '"' {
		written = quoted
		line.pattern, _ = strconv.Unquote(quoted)
	}
	if !strings.Contains(line.pattern, "/") {
		line.pattern = "**/" + line.pattern
	}
	line.pattern = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(line.pattern, "/"))
	for _, word := range strings.Fields(text[len(written):]) {
		switch word {
		case "text", "text=auto", "-text", "!text":
			line.text = word
		case "binary":
			line.text = "-text"
		case "eol=crlf", "eol=lf", "-eol", "!eol":
			line.eol = word
		}
	}
	return line
}

// AttributeFiles returns the .gitattributes of a folder and of those above it, the nearest last, provided that one asks for CRLF.
func (t *Tree) AttributeFiles(folder string) (files []Entry, err error) {
	asked := false
	for own := t.holder(folder + "/").path; ; folder = path.Dir(folder) { // a submodule has its own
		if e, found := t.Lookup(path.Join(folder, ".gitattributes")); found && e.Kind != Symlink && e.Kind != Submodule {
			lines, err := Extract(t, &attributeLines, e)
			if err != nil {
				return nil, err
			}
			asked = asked || slices.ContainsFunc(lines, func(line attributeLine) bool { return line.eol == "eol=crlf" })
			files = slices.Insert(files, 0, e)
		}
		if folder == own || folder == path.Dir(folder) {
			break
		}
	}
	if !asked {
		return nil, nil
	}
	return files, nil
}

// LineEndings returns what a checkout on Linux does to a file's content, or nil if it does nothing.
func (t *Tree) LineEndings(e Entry) (convert func([]byte) []byte, err error) {
	files, err := t.AttributeFiles(path.Dir(e.Path))
	var set attributeLine
	for _, file := range files {
		lines, _ := Extract(t, &attributeLines, file) // it has just been read
		name := strings.TrimPrefix(e.Path, path.Dir(file.Path)+"/")
		for _, line := range lines {
			if doublestar.MatchUnvalidated(line.pattern, name) {
				set.text = cmp.Or(line.text, set.text)
				set.eol = cmp.Or(line.eol, set.eol)
			}
		}
	}
	if set.eol != "eol=crlf" || set.text == "-text" {
		return nil, err
	}
	return func(content []byte) []byte {
		if set.text == "text=auto" && bytes.ContainsAny(content, "\r\x00") { // binary, or committed with its own endings
			return content
		}
		return bytes.ReplaceAll(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte("\r\n"))
	}, nil
}
