package terraform

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/plangate/plangate/internal/tfconfig"
)

// pin is what a version manager's file asks of one tool. Any of its versions will do.
type pin struct {
	file, tool string
	versions   []string
}

// name leaves out where the tool comes from, with which a name of mise's may start.
func (p pin) name() string { return p.tool[strings.LastIndexAny(p.tool, ":/")+1:] }

// engine is "terraform", "tofu" or, for another tool, "".
func (p pin) engine() string {
	return map[string]string{"terraform": "terraform", "opentofu": "tofu", "tofu": "tofu"}[p.name()]
}

// readPins returns the nearest first.
func (r Root) readPins() (pins []pin, err error) {
	dir, err := filepath.Rel(r.Checkout, r.Dir)
	if err != nil {
		return nil, err
	}
	checkout, err := os.OpenRoot(r.Checkout)
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	for _, file := range tfconfig.VersionFiles(dir) {
		if info, err := os.Stat(filepath.Join(r.Checkout, file)); err != nil || info.IsDir() {
			continue
		}
		text, err := fs.ReadFile(checkout.FS(), file)
		if err != nil {
			return nil, err
		}
		found, err := parsePins(file, strings.TrimPrefix(string(text), "\ufeff"))
		if err != nil {
			return nil, fmt.Errorf("%s cannot be read: %w", file, err)
		}
		pins = append(pins, found...)
	}
	return pins, nil
}

func parsePins(file, text string) (pins []pin, err error) {
	if filepath.Ext(file) == ".toml" {
		return parseMise(file, text)
	}
	tool, forOne := strings.CutSuffix(filepath.Base(file), "-version")
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		switch words := strings.Fields(line); {
		case forOne && len(words) > 0:
			pins = append(pins, pin{file, tool[1:], []string{strings.TrimSpace(line)}})
		case len(words) > 1:
			pins = append(pins, pin{file, words[0], words[1:]})
		}
	}
	return pins, nil
}

func parseMise(file, text string) (pins []pin, err error) {
	var settings struct{ Tools map[string]any }
	if err := toml.Unmarshal([]byte(text), &settings); err != nil {
		return nil, errors.New("it is not valid TOML")
	}
	for tool, request := range settings.Tools {
		pins = append(pins, pin{file, tool, miseVersions(request)})
	}
	return pins, nil
}

// miseVersions reads a version, a table with one, or a list of either.
func miseVersions(request any) (versions []string) {
	switch request := request.(type) {
	case []any:
		for _, one := range request {
			versions = append(versions, miseVersions(one)...)
		}
	case map[string]any:
		for key, prefix := range map[string]string{"version": "", "prefix": "", "path": "path:", "ref": "ref:"} {
			if text, isText := request[key].(string); isText {
				versions = append(versions, prefix+text)
			}
		}
	default:
		versions = append(versions, fmt.Sprint(request))
	}
	return versions
}
