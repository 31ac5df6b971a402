package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// checkpointFile keeps the name under which existing data folders have it.
const checkpointFile = "plangate.witness"

// checkpoint is what data_dir remembers of the database. It is kept outside it, so that it can tell of one that was
// lost or put back.
type checkpoint struct {
	// Starting: the first start has yet to end, so there is nothing to lose.
	Starting bool  `json:"starting,omitempty"`
	Restored int64 `json:"restored,omitempty"` // the database's restoredFact
	Head     Head  `json:"head,omitzero"`
	// File identifies the file that this was written to. Each writing makes a new one, so no copy has the same.
	File string `json:"file"`

	copied bool // the file is another one
}

// readCheckpoint returns nil if there is none.
func readCheckpoint(dir string) (*checkpoint, error) {
	file, err := os.Open(filepath.Join(dir, checkpointFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read data_dir: %w", err)
	}
	defer func() { _ = file.Close() }() // it was only read
	w := &checkpoint{}
	if json.NewDecoder(file).Decode(w) != nil {
		return &checkpoint{copied: true}, nil // one that is damaged proves nothing
	}
	id, err := identify(file)
	w.copied = id != w.File
	return w, err
}

func (w checkpoint) write(dir string) error {
	file, err := os.CreateTemp(dir, checkpointFile+".*")
	if err != nil {
		return fmt.Errorf("cannot write in data_dir: %w", err)
	}
	w.File, err = identify(file)
	if err == nil {
		err = json.NewEncoder(file).Encode(w)
	}
	err = errors.Join(err, file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), filepath.Join(dir, checkpointFile))
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot write in data_dir: %w", err), os.Remove(file.Name()))
	}
	return nil
}

// removeUnfinishedCheckpoints is for the only process on a data_dir: any that it finds was left by a crash.
func removeUnfinishedCheckpoints(dir string) error {
	names, err := fs.Glob(os.DirFS(dir), checkpointFile+".*")
	for _, name := range names {
		err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
	}
	return err
}
