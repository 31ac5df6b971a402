package terraform

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// Notes are the files in which a preview leaves what its apply would otherwise have to find out again.
func (r Root) Notes(planFile string) []string {
	return []string{r.shownFile(planFile), r.record(".dir")}
}

// shownFile is where the JSON of a saved plan is kept, since with a large provider `show` takes seconds.
func (r Root) shownFile(planFile string) string {
	return filepath.Join(r.Private, filepath.Base(planFile)+".json")
}

// show hands a saved plan's JSON, secrets and all, to read.
func (r Root) show(ctx context.Context, planFile string, read func(io.Reader) error) error {
	path := r.shownFile(planFile)
	if _, err := os.Stat(path); err != nil {
		// Most of its time then goes into the providers' schemas, and a fifth of that into collecting garbage too eagerly.
		if isSmall(planFile) && r.Runner.Getenv("GOGC") == "" {
			r.Runner.Env = append(slices.Clone(r.Runner.Env), "GOGC=400")
		}
		keep := func(text io.Reader) error { return writeWhole(path, text) }
		if err := r.query(ctx, "show", []string{"-json", planFile}, keep); err != nil {
			return err
		}
	}
	kept, err := os.Open(path)
	if err == nil {
		err = errors.Join(read(kept), kept.Close())
	}
	if err != nil {
		return &Error{Step: "show", Detail: err.Error(), Err: err}
	}
	return nil
}

// isSmall reports whether a saved plan is too small to matter for the engine's memory.
func isSmall(planFile string) bool {
	const most = 2 << 20
	plan, err := zip.OpenReader(planFile)
	if err != nil { // OpenTofu may have encrypted it
		return false
	}
	defer func() { _ = plan.Close() }() // it was only read
	var size uint64
	for _, file := range plan.File {
		size += file.UncompressedSize64
	}
	return size <= most
}

// writeWhole makes a private file that has all of content, or none.
func writeWhole(path string, content io.Reader) error {
	file, err := os.CreateTemp(filepath.Dir(path), "part-")
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
