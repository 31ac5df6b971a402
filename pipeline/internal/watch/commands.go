package watch

import (
	"path"
	"strings"
)

// Command is a program of the settings' own, with its arguments.
type Command struct {
	Setting string
	Dir     string // where it runs
	Words   []string
}

// addCommand watches the folder in which a command runs, the files that it names, and what those scripts name in turn.
func (r *resolver) addCommand(command Command) {
	c := reason{tools: bothTools, what: command.Setting}
	dir := path.Clean(command.Dir)
	if dir != "." {
		r.add(dir, c)
	}
	for _, text := range command.Words {
		// An argument is a path, which may have spaces, or else a line for a shell.
		for _, word := range append(words.FindAllString(text, -1), text) {
			name := path.Join(dir, word)
			if path.IsAbs(word) || encloses(name, dir) || !strings.ContainsAny(word, "./") || strings.Contains(word, "://") {
				continue
			}
			r.add(name, c.guessed())
			// A script finds its helpers beside itself, by paths that cannot be worked out.
			if _, isFile := r.file(name); isFile && path.Dir(name) != "." {
				r.add(path.Dir(name), c.guessed())
			}
			r.readScript(dir, name, c.tools)
		}
	}
}
