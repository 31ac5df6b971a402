package tfconfig

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// split gives "main", ".tf" and ".json" for main.tf.json.
func split(name string) (stem, extension, syntax string) {
	native := strings.TrimSuffix(name, ".json")
	extension = path.Ext(native)
	return strings.TrimSuffix(native, extension), extension, name[len(native):]
}

// HasExtension reports whether a file is named like a part of a module, even if it is hidden.
func HasExtension(name string) bool {
	_, extension, _ := split(name)
	return extension == ".tf" || extension == ".tofu"
}

// IsFile reports whether either engine takes a file for a part of the module in its folder.
func IsFile(name string) bool { return HasExtension(name) && !strings.HasPrefix(path.Base(name), ".") }

// IsTofuFile reports whether only OpenTofu does.
func IsTofuFile(name string) bool {
	_, extension, _ := split(name)
	return extension == ".tofu"
}

// Files returns those of a folder's files that one engine reads, in its order: overrides last.
func Files(names []string, tofu bool) []string {
	var primary, overrides []string
	for _, name := range names {
		stem, _, syntax := split(name)
		switch {
		case !IsFile(name), !tofu && IsTofuFile(name):
		case tofu && !IsTofuFile(name) && slices.Contains(names, stem+".tofu"+syntax):
		case path.Base(stem) == "override" || strings.HasSuffix(stem, "_override"):
			overrides = append(overrides, name)
		default:
			primary = append(primary, name)
		}
	}
	return append(primary, overrides...)
}

// Read returns the module in dir as if it were one file. With an error, it holds what could be read.
func Read(dir string, tofu bool) (*Block, error) {
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	module := &Block{}
	for _, name := range Files(names, tofu) {
		content, readErr := os.ReadFile(filepath.Join(dir, name))
		file, parseErr := Parse(name, content)
		module.Blocks = append(module.Blocks, file.Blocks...)
		err = cmp.Or(err, readErr, parseErr)
	}
	return module, err
}
