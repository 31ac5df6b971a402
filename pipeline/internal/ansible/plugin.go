package ansible

import (
	"archive/zip"
	"bytes"
	"embed"
	"errors"
	"os"
	"path/filepath"
)

const pluginName = "plangate_events"

var (
	//go:embed plangate_events.py
	plugin []byte
	//go:embed plangate_judge/*.py
	judge embed.FS
)

// writePlugin puts the callback plugin into dir. Its package goes in an archive, since Ansible would take each
// of its files for another plugin.
func writePlugin(dir string) error {
	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	if err := errors.Join(files.AddFS(judge), files.Close()); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "judge.zip"), archive.Bytes(), 0o600),
		os.WriteFile(filepath.Join(dir, pluginName+".py"), plugin, 0o600))
}
