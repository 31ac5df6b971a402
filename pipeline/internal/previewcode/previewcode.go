package previewcode

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/tfconfig"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/policy"
)

// GalaxyFolder is where in a workspace the requirements are installed.
const GalaxyFolder = ".plangate-galaxy"

// Spec is what an environment's settings name.
type Spec struct {
	watch.Spec
	Guardrails []config.Guardrail
}

// Found is what a repository holds.
type Found struct {
	Code []policy.PreviewCode
	// Downloads changes with the calls of remote modules and with the requirements. It is empty if there are none.
	Downloads string
}

// InRepository reads a workspace's own files, before anything is downloaded into it.
func InRepository(workspace string, spec Spec) (Found, error) {
	f, err := search(workspace, spec, func(f *finder) {
		f.terraform(nil)
		f.ansible(false)
		f.guardrails()
		for _, file := range f.filesUnder(GalaxyFolder) { // one that is committed passes for a download
			f.downloads = append(f.downloads, digest(file, f.contentDigest(file)))
		}
	})
	if err != nil {
		return Found{}, err
	}
	return Found{Code: f.code, Downloads: digestOfSet(f.downloads)}, nil
}

// RootCode sums up the preview-time code that the repository has for Terraform.
type RootCode struct {
	Digest     string
	RunsAtInit bool // some of it may run, or write outside the root, while init downloads
}

// InRoot reads that code.
func InRoot(workspace string, spec Spec) (RootCode, error) {
	f, err := search(workspace, spec, func(f *finder) { f.terraform(nil) })
	if err != nil {
		return RootCode{}, err
	}
	return RootCode{Digest: digestOfSet(slices.Collect(maps.Keys(f.found))), RunsAtInit: f.runsAtInit}, nil
}

// InModules returns what the modules that init downloaded add to that: their own code, and the repository's values that it uses.
func InModules(workspace string, spec Spec) ([]policy.PreviewCode, error) {
	if lacks(workspace, spec.TerraformDir, ".terraform/modules") && lacks(workspace, spec.TerraformDir, tfconfig.UnitFile) {
		return nil, nil
	}
	return added(workspace, spec, func(f *finder) { f.terraform(nil) }, func(f *finder) { f.terraform(f.installedModules()) })
}

// InGalaxy is InModules for the installed roles and collections.
func InGalaxy(workspace string, spec Spec) ([]policy.PreviewCode, error) {
	if lacks(workspace, GalaxyFolder) {
		return nil, nil
	}
	return added(workspace, spec, func(f *finder) { f.ansible(false) }, func(f *finder) { f.ansible(true) })
}

func lacks(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return errors.Is(err, fs.ErrNotExist)
}

func added(workspace string, spec Spec, without, with func(*finder)) ([]policy.PreviewCode, error) {
	before, err := search(workspace, spec, without)
	if err != nil {
		return nil, err
	}
	after, err := search(workspace, spec, with)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(after.code, func(item policy.PreviewCode) bool { return before.found[item.Digest] }), nil
}

// finder is one search of a workspace. Its paths start at the top, and its first error sticks.
type finder struct {
	root *os.Root
	spec Spec
	err  error

	code       []policy.PreviewCode
	found      map[string]bool // the digests of code
	downloads  []string
	runsAtInit bool

	downloaded map[string]string // what to call each folder that was downloaded
	visited    map[string]bool
	steps      int
	onInput    func(variable string) // in a Terragrunt unit, told of each root variable that code uses

	resolved map[string]string
	listed   map[string][]string
	texts    map[string]string
}

func search(workspace string, spec Spec, look func(*finder)) (*finder, error) {
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f := &finder{
		root: root, spec: spec, found: map[string]bool{}, downloaded: map[string]string{}, visited: map[string]bool{},
		resolved: map[string]string{}, listed: map[string][]string{}, texts: map[string]string{},
	}
	look(f)
	if f.err != nil {
		return nil, fmt.Errorf("cannot tell what would run during the preview: %w", f.err)
	}
	return f, nil
}

func (f *finder) fail(err error) {
	if f.err == nil && !errors.Is(err, fs.ErrNotExist) {
		f.err = err
	}
}

// step bounds a search, as a few files that include each other can stand for any amount of code.
func (f *finder) step() bool {
	const maxSteps = 2_000_000
	f.steps++
	if f.steps > maxSteps {
		f.fail(errors.New("its modules, roles or includes lead to too much code"))
	}
	return f.err == nil
}

// first reports whether the search comes to something for the first time.
func (f *finder) first(key ...string) bool {
	joined := strings.Join(key, "\x00")
	if f.visited[joined] {
		return false
	}
	f.visited[joined] = true
	return f.step()
}

type span = ansiblefile.Span

// add notes an item whose digest is made of the parts. A span without lines stands for the file as a whole.
func (f *finder) add(item policy.PreviewCode, at span, parts ...string) {
	item.Digest = digest(parts...)
	if at.File == "" || f.found[item.Digest] { // what is in no file comes from the server's own settings
		return
	}
	f.found[item.Digest] = true
	at.File = cmp.Or(f.resolve(at.File), at.File)
	item.File, item.Downloaded = f.shown(at.File)
	item.Lines = f.lines(at)
	f.code = append(f.code, item)
}

func (f *finder) note(what string, at span, parts ...string) {
	f.add(policy.PreviewCode{What: what}, at, parts...)
}

// atInit runs a part of the search whose findings may run during init.
func (f *finder) atInit(look func()) {
	before := len(f.code)
	look()
	f.runsAtInit = f.runsAtInit || len(f.code) > before
}

// forget drops all but the first n items, so that the search can be made again.
func (f *finder) forget(n int) {
	for _, item := range f.code[n:] {
		delete(f.found, item.Digest)
	}
	f.code = f.code[:n]
	clear(f.visited)
}

// shown starts the path of a downloaded file at the name of its download.
func (f *finder) shown(name string) (shown string, downloaded bool) {
	for end := strings.LastIndexByte(name, '/'); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		if download, ok := f.downloaded[name[:end]]; ok {
			return strings.TrimPrefix(download+name[end:], "/"), true
		}
	}
	return name, false
}

func (f *finder) lines(at span) (lines []policy.Line) {
	if at.Line == 0 {
		return nil
	}
	text, _ := f.text(at.File)
	number := 0
	for line := range strings.Lines(ansiblefile.Decode(text)) {
		number++
		if number > at.Last {
			break
		}
		if number >= at.Line {
			lines = append(lines, policy.Line{Number: number, Text: strings.ToValidUTF8(strings.TrimSuffix(line, "\n"), "\ufffd")})
		}
	}
	for len(lines) > 1 && at.Last != lastLine && isBlankOrComment(lines[len(lines)-1].Text) {
		lines = lines[:len(lines)-1]
	}
	return lines
}

func isBlankOrComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func digestOfSet(parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	return digest(slices.Compact(slices.Sorted(slices.Values(parts)))...)
}
