package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const witnessFile = "plangate.witness"

// witness is what data_dir remembers of the database. It is kept outside it, so that it can tell of one that was
// lost or put back.
type witness struct {
	// Starting: the first start has yet to end, so there is nothing to lose.
	Starting bool  `json:"starting,omitempty"`
	Restored int64 `json:"restored,omitempty"` // the database's restoredFact
	Head     Head  `json:"head,omitzero"`
	// File identifies the file that this was written to. Each writing makes a new one, so no copy has the same.
	File string `json:"file"`

	copied bool // the file is another one
}

// readWitness returns nil if there is none.
func readWitness(dir string) (*witness, error) {
	file, err := os.Open(filepath.Join(dir, witnessFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read data_dir: %w", err)
	}
	defer func() { _ = file.Close() }() // it was only read
	w := &witness{}
	if json.NewDecoder(file).Decode(w) != nil {
		return &witness{copied: true}, nil // one that is damaged vouches for nothing
	}
	id, err := identify(file)
	w.copied = id != w.File
	return w, err
}

func (w witness) write(dir string) error {
	file, err := os.CreateTemp(dir, witnessFile+".*")
	if err != nil {
		return fmt.Errorf("cannot write in data_dir: %w", err)
	}
	if w.File, err = identify(file); err == nil {
		err = json.NewEncoder(file).Encode(w)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), filepath.Join(dir, witnessFile))
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot write in data_dir: %w", err), os.Remove(file.Name()))
	}
	return nil
}

// removeUnfinishedWitnesses is for the only process on a data_dir: any that it finds was left by a crash.
func removeUnfinishedWitnesses(dir string) error {
	names, err := fs.Glob(os.DirFS(dir), witnessFile+".*")
	for _, name := range names {
		err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
	}
	return err
}
