package terraform

import (
	"context"
	"debug/buildinfo"
	"os"
	"slices"
	"sync"
)

// engineFile is a program as it was on disk.
type engineFile struct {
	path           string
	size, modified int64
}

type release struct{ name, number string }

// releases remembers the release of each engineFile that has been asked.
var releases sync.Map

// knownVersion asks a program once. A shim is asked every time, since it chooses by the root.
func (r Root) knownVersion(ctx context.Context, program, argument string) (name, number string, err error) {
	info, err := os.Stat(program)
	if err != nil {
		return r.askVersion(ctx, program, argument)
	}
	file := engineFile{program, info.Size(), info.ModTime().UnixNano()}
	known, _ := releases.Load(file)
	if known, ok := known.(release); ok {
		return known.name, known.number, nil
	}
	if name, number, err = r.askVersion(ctx, program, argument); err == nil && isRelease(program) {
		releases.Store(file, release{name, number})
	}
	return name, number, err
}

var releaseModules = []string{"github.com/hashicorp/terraform", "github.com/opentofu/opentofu", "github.com/gruntwork-io/terragrunt"}

func isRelease(program string) bool {
	built, err := buildinfo.ReadFile(program)
	return err == nil && slices.Contains(releaseModules, built.Main.Path)
}
