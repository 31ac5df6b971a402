package watch

import (
	"path"
	"regexp"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
)

// textKind is the kind of text in which a path may be mentioned.
type textKind uint8

const (
	inProse   textKind = iota // a folder above the base is taken for something else, such as a "cd .." on another machine
	inValue                   // the whole text may be a path
	inCommand                 // it runs in the workspace
)

var (
	words    = regexp.MustCompile("[^\\s\"'`;:,|&<>()=@]+")
	quoted   = regexp.MustCompile(`"[^"\n]* [^"\n]*"|'[^'\n]* [^'\n]*'`)
	wildcard = regexp.MustCompile(`\$\{[^}]*\}?|\$\w*|\{[^}]*\}?|[*?\[]`)
	// lead is what comes before the first "..", if that is a variable or the end of a $(command).
	lead = regexp.MustCompile(`^(?:` + someName + `?/+|-\w)(\.\.(?:/|$))`)
)

// mention watches whatever in a text looks like a path that leaves base.
func (r *resolver) mention(base, s string, c reason, in textKind) {
	mayHoldPath := in == inCommand || strings.Contains(s, "..") || strings.ContainsAny(s, top+anyPath)
	if !mayHoldPath || !r.spend(len(s)/8) {
		return
	}
	if in == inValue && escapes(s) && !strings.Contains(s, "\n") && !escapes(lastWords(s)) {
		r.mentionPath(base, s, c, true)
	}
	if in != inCommand {
		c = c.guessed()
	}
	candidates := words.FindAllString(s, -1)
	for _, phrase := range quoted.FindAllString(s, -1) {
		phrase = ansiblefile.Unquote(phrase)
		if escapes(words.FindString(phrase)) && !escapes(lastWords(phrase)) {
			candidates = append(candidates, phrase)
		}
	}
	moved := false
	for i, word := range candidates {
		if word == ".." && moved { // back from an earlier cd
			continue
		}
		if word != "cd" && i > 0 && candidates[i-1] == "cd" {
			moved = true
			r.mentionAfterCd(base, word, candidates[i+1:], c)
		}
		word = shellPath(word)
		if escapes(word) {
			r.mentionPath(base, word, c, in == inCommand)
		}
		if folder, exact := folderOf(base, word); exact && in == inCommand && strings.ContainsAny(word, "./") {
			r.addIfOutside(base, word, c)
			r.readScript(base, path.Clean(folder), c.tools)
		}
	}
}

// addIfOutside guesses at a path below a base that is not itself watched, such as the folder of a lone playbook.
func (r *resolver) addIfOutside(base, name string, c reason) {
	plainPath := strings.Contains(name, "/") && !escapes(name) && !strings.ContainsAny(name, gaps+": \n")
	if plainPath && r.set.above(pattern{base: path.Join(base, name)})&c.tools == 0 {
		r.addPath(base, name, c.guessed())
	}
}

// mentionAfterCd watches the paths that climb out of the folder that a command has changed to.
func (r *resolver) mentionAfterCd(base, target string, later []string, c reason) {
	folder, exact := folderOf(base, shellPath(target))
	if !exact || !r.spend(len(later)) {
		return
	}
	for _, word := range later {
		word = shellPath(word)
		if climbs(word) {
			r.mentionPath(path.Clean(folder), word, c.guessed(), false)
		}
	}
}

// lastWords returns what follows the first space.
func lastWords(s string) string {
	_, rest, _ := strings.Cut(s, " ")
	return strings.ReplaceAll(rest, " ", "/")
}

// shellPath turns a word's variables and wildcards into gaps.
func shellPath(word string) string {
	if !strings.ContainsAny(word, "{[") {
		word = strings.TrimRight(word, "}]")
	}
	if at := strings.Index(word, top); at > 0 {
		word = word[at:]
	}
	if strings.ContainsAny(word, "${*?[") {
		word = wildcard.ReplaceAllString(word, someName)
	}
	if strings.Contains(word, "..") {
		word = lead.ReplaceAllString(word, "$1")
	}
	return word
}

// mentionPath watches a text that looks like a path. A folder above the base is a guess at best.
func (r *resolver) mentionPath(base, name string, c reason, evenAbove bool) {
	folder, exact := folderOf(base, name)
	folder = path.Clean(folder)
	if encloses(folder, base) {
		if !evenAbove {
			return
		}
		c = c.guessed()
	}
	r.addPath(base, name, c)
	if exact {
		r.readManifests(folder, c.tools)
	}
}

// script is a file that a tool runs from a folder.
type script struct {
	tools     tools
	dir, name string
}

// readScript watches the paths that a program names, from where it runs and from where it lies.
func (r *resolver) readScript(dir, name string, affected tools) {
	key := script{tools: affected, dir: dir, name: name}
	if r.scripts[key] || !r.descend() {
		return
	}
	defer r.ascend()
	content, ok := r.text(name)
	if !ok {
		return
	}
	r.scripts[key] = true
	in := inProse
	if strings.HasPrefix(content, "#!") || path.Ext(name) == ".sh" {
		in = inCommand
	}
	c := reason{tools: affected, what: "a path", place: place{file: name}, guess: true}
	r.mention(dir, content, c, in)
	if path.Dir(name) != dir {
		r.mention(path.Dir(name), content, c, in)
	}
}

// readManifests follows a chart or a kustomization to the folders that it builds on.
func (r *resolver) readManifests(dir string, affected tools) {
	for _, name := range []string{"Chart.yaml", "kustomization.yaml", "kustomization.yml"} {
		r.readScript(dir, path.Join(dir, name), affected)
	}
}
