package watch

import (
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
)

// reading is what Ansible does with a file. It is also the folder in which it looks first.
type reading string

const (
	asFile      reading = "files"
	asTemplate  reading = "templates"
	asVariables reading = "vars"
	asTasks     reading = "tasks"
)

// searchPath returns the folders from which a relative path may start.
func (in context) searchPath(as reading) (bases []string) {
	if in.role != "" {
		bases = []string{path.Join(in.role, string(asTasks))}
	}
	for _, dir := range []string{in.role, in.dir, in.playbookDir} {
		if dir != "" {
			bases = appendNew(appendNew(bases, path.Join(dir, string(as))), dir)
		}
	}
	return bases
}

// read watches every place in which Ansible looks for the names, and follows the files that are there.
func (a *ansible) read(as reading, names value, in context, c reason) (files []string) {
	for _, name := range names.texts() {
		if strings.Contains(name, "://") {
			continue
		}
		for _, base := range in.searchPath(as) {
			if hasGap(name) && as == asFile {
				a.addPath(base, name, c)
				continue
			}
			folder, _ := folderOf(base, name)
			if hasGap(name) && a.set.roots["."]&ansibleTool != 0 && folder == "." && base != "." {
				break // nothing more can come to be watched
			}
			for _, file := range a.named(base, name, c) {
				if !hasGap(name) && file == path.Clean(folder) || a.mayBeRead(as, file) {
					files = appendNew(files, file)
				}
			}
		}
	}
	a.spend(len(files) * len(files) / bytesPerWork)
	for _, file := range files {
		switch as {
		case asTemplate:
			a.readTemplate(file, in)
		case asVariables:
			a.readVariablesIn(file, in)
		case asTasks:
			a.readTasks(file, in)
		case asFile:
		}
	}
	return files
}

// mayBeRead sifts the files that a gap or a folder stands for. Most are no YAML, and a large one is rarely a template.
func (a *ansible) mayBeRead(as reading, name string) bool {
	if as != asTemplate {
		return holdsData(name)
	}
	e, _ := a.file(name)
	return e.Size <= maxCodeSize || path.Ext(name) == ".j2"
}

// lookup watches what a lookup plugin reads, and returns its results: as a list, and as the only one.
func (a *ansible) lookup(plugin string, terms, options value, in context, at place) value {
	plugin = ansiblefile.ShortName(plugin)
	c := byAnsible("the "+plugin+" lookup", at)
	flat := a.flatten(terms)
	result := unknown
	switch plugin {
	case "items", "list", "flattened", "random_choice":
		return anyOf(a.union(a.items(terms), a.flatten(terms)))
	case "dict":
		return a.pairs(flat)
	case "nested", "together", "cartesian", "indexed_items", "subelements":
		return anyOf(anyOf(a.union(flat, a.flatten(a.items(flat)))))
	case "sequence", "inventory_hostnames":
		result = unknownName
	case "env":
		result = a.environment(flat)
	case "vars":
		result = a.get(a.allVariables(in), flat.keys()...)
	case "file", "unvault":
		a.read(asFile, flat, in, c)
		result = a.contents(flat, in)
	case "template":
		a.read(asTemplate, flat, in, c)
	case "fileglob", "filetree":
		result = a.found(a.mapTexts(flat, func(glob string) string { return wildcard.ReplaceAllString(glob, someName) }), in, c)
		if plugin == "filetree" {
			result = a.union(a.concat(result, text("/"+someName)).under("src"), unknownName)
		}
	case "first_found":
		result = a.found(a.candidates(a.union(flat, options)), in, c)
	case "ini", "csvfile", "password":
		files := a.get(options, "file")
		for _, term := range flat.texts() {
			arguments := a.evaluate(ansiblefile.SplitArguments(&node{IsText: true, Text: term}), in)
			files = a.union(files, a.get(arguments, "file"))
			if plugin == "password" {
				files = a.union(files, a.get(arguments, ""))
			}
		}
		a.read(asFile, files, in, c)
	case "pipe", "lines":
		for _, line := range flat.texts() {
			a.mention(in.playbookDir, line, c, inCommand)
		}
	default:
		a.mentionAll(a.union(flat, options), in, c, inValue)
	}
	return a.union(result, anyOf(result))
}

// contents is what the file lookup may return.
func (a *ansible) contents(names value, in context) value {
	var contents []value
	for _, name := range names.texts() {
		before := len(contents)
		for _, base := range in.searchPath(asFile) {
			if content, ok := a.content(base, name); ok && !strings.HasPrefix(content, "$ANSIBLE_VAULT") {
				contents = append(contents, text(strings.TrimSpace(content)))
			}
		}
		if len(contents) == before {
			contents = append(contents, unknown)
		}
	}
	return a.union(contents...)
}

// found watches the names that a lookup searches for, and returns them. Whatever reads them searches the same folders.
func (a *ansible) found(names value, in context, c reason) value {
	a.read(asFile, names, in, c)
	results := []value{names}
	for _, base := range in.searchPath(asFile) {
		if path.Base(base) == string(asFile) {
			results = append(results, a.mapTexts(names, func(name string) string { return absolute(base, name) }))
		}
	}
	return a.union(results...)
}

// candidates is each of first_found's files in each of its paths.
func (a *ansible) candidates(terms value) value {
	searches := terms.collections()
	names := a.union(terms.withoutCollections(), a.flatten(a.get(searches, "files")))
	if dirs := a.flatten(a.get(searches, "paths")); len(dirs) > 0 && len(names) > 0 {
		return a.union(names, a.concat(dirs, text("/"), names))
	}
	return names
}

// environment is what the env lookup may return.
func (a *ansible) environment(names value) value {
	var values []value
	for _, name := range names.keys() {
		written, given := a.spec.Env[name]
		switch {
		case given:
			values = append(values, text(written))
		case name == "PWD":
			values = append(values, folders(a.dir))
		case name == "HOME" || name == "TMPDIR":
			values = append(values, text("/"+someName))
		case hasGap(name) || slices.Contains(a.spec.Secrets, name):
			values = append(values, unknown)
		default:
			values = append(values, unknownName)
		}
	}
	return a.union(values...)
}
