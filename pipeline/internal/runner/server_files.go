package runner

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/policy"
)

// Files on the server are in no commit and no sealed workspace, so a run keeps their hashes.

// ServerFiles hashes the files outside the repository that the environment's settings name.
func (r Runner) ServerFiles(env *catalog.Environment) ([]policy.ServerFile, error) {
	return hashServerFiles(env, r.Vault)
}

func hashServerFiles(env *catalog.Environment, vault Vault) (files []policy.ServerFile, err error) {
	for _, path := range env.WatchSpec.OnServer() {
		sum := sha256.New()
		err := walkServerFiles(path, 0, func(name string, _ fs.FileInfo) error {
			content, err := os.ReadFile(name)
			fmt.Fprintf(sum, "%q %x\n", name, sha256.Sum256(content))
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("cannot read a file that the settings name: %w", err)
		}
		files = append(files, policy.ServerFile{Path: path, Hash: vault.KeyedHash(sum.Sum(nil))})
	}
	return files, nil
}

// walkServerFiles follows links, as the tools do. It passes over what they ignore or write for themselves.
func walkServerFiles(path string, depth int, visit func(string, fs.FileInfo) error) error {
	const deepest = 32 // only a loop of links goes further
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist): // the tool's to report, if it needs the file
		return nil
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return visit(path, info)
	case !info.IsDir() || depth > deepest:
		return fmt.Errorf("%s is not a plain file or folder, so a change to it could not be noticed", path)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if name := entry.Name(); err == nil && name[0] != '.' && name != "__pycache__" {
			err = walkServerFiles(filepath.Join(path, name), depth+1, visit)
		}
	}
	return err
}

// editedServerFiles says which files are no longer as the preview found them, or is empty.
func (s *Session) editedServerFiles() (string, error) {
	run := s.run
	var edited []string
	if run.Format > 0 {
		now, err := hashServerFiles(s.env, s.vault)
		if err != nil {
			return "", err
		}
		edited = run.ChangedServerFiles(now)
	} else { // it has no hashes
		for _, path := range s.env.WatchSpec.OnServer() {
			err := walkServerFiles(path, 0, func(name string, info fs.FileInfo) error {
				if info.ModTime().After(run.CreatedAt) {
					edited = append(edited, name)
				}
				return nil
			})
			if err != nil {
				return "", err
			}
		}
	}
	if len(edited) == 0 {
		return "", nil
	}
	return strings.Join(edited, ", ") + " on the server changed after the preview.", nil
}
