package terraform

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/plangate/plangate/internal/tfconfig"
)

const (
	mockOutputs = "mock_outputs"
	downloadDir = "download_dir"
)

// prepareUnit takes every mock_outputs out of a fresh checkout, as a plan would save them and its apply use them.
// It takes out download_dir, so that the engine runs in the folder that is screened and sealed.
// It also removes the caches that were committed by mistake.
func (r Root) prepareUnit() error {
	if !r.IsUnit() {
		return nil
	}
	checkout, err := os.OpenRoot(r.Checkout)
	if err != nil {
		return err
	}
	defer checkout.Close()
	return fs.WalkDir(checkout.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == tfconfig.UnitCache:
			if err := checkout.RemoveAll(name); err != nil || !entry.IsDir() {
				return err
			}
			return fs.SkipDir
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.Type().IsRegular():
			return removeSettings(checkout, name)
		}
		return nil
	})
}

// removeSettings looks at a file of any name, since an include may have any.
func removeSettings(checkout *os.Root, name string) error {
	content, err := checkout.ReadFile(name)
	hasMocks := bytes.Contains(content, []byte(mockOutputs))
	if err != nil || !hasMocks && !bytes.Contains(content, []byte(downloadDir)) {
		return err
	}
	if hasMocks && json.Valid(content) && bytes.Contains(content, []byte(`"dependency"`)) {
		return fmt.Errorf("%s has %s in JSON, which cannot be kept out of a plan: remove them, or write the file in HCL", name, mockOutputs)
	}
	file, err := tfconfig.Parse(name+".hcl", content)
	if hasMocks && (errors.Is(err, tfconfig.ErrTooDeep) || err != nil && path.Ext(name) == ".hcl") {
		return fmt.Errorf("%s cannot be parsed, so its %s cannot be kept out of a plan", name, mockOutputs)
	}
	isHCL := err == nil
	if !isHCL { // no configuration, to Terragrunt either
		return nil
	}
	blanked := bytes.Clone(content)
	for _, dependency := range file.OfKind("dependency") {
		blank(blanked, dependency, mockOutputs)
	}
	if path.Ext(name) == ".hcl" { // in a var file or a script, it is a variable
		blank(blanked, file, downloadDir)
	}
	if bytes.Equal(blanked, content) {
		return nil
	}
	return checkout.WriteFile(name, blanked, 0o600)
}

// blank writes spaces over an argument, so that errors keep their line numbers.
func blank(content []byte, block *tfconfig.Block, argument string) {
	for _, a := range block.Arguments {
		for at := a.SrcRange.Start.Byte; a.Name == argument && at < a.SrcRange.End.Byte; at++ {
			if content[at] != '\n' {
				content[at] = ' '
			}
		}
	}
}
