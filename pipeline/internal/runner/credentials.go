package runner

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// credentials are what an apply was given. After a crash, nothing else knows the rotated values and the tokens.
type credentials struct {
	Masked    []string
	ApplyOnly []string // those that no preview has
}

// shortestCredential keeps a word such as "admin" from counting as one wherever it turns up.
const shortestCredential = 8

// applyOnly returns what a preview lacks of apply.secrets, of the parts that they were made of, and of the apply's key files.
func (s *Session) applyOnly() (values []string) {
	secrets := s.env.ToolSecrets
	holds := func(value string, variables map[string]string) bool {
		hasIt := func(whole string) bool { return strings.Contains(whole, value) }
		return slices.ContainsFunc(slices.Collect(maps.Values(variables)), hasIt)
	}
	for _, value := range secrets.Masked {
		value = strings.TrimSpace(value)
		known := holds(value, s.env.Env) || holds(value, secrets.Variables) || holds(value, secrets.BackendConfig)
		if len(value) >= shortestCredential && holds(value, secrets.ForApply) && !known {
			values = append(values, value)
		}
	}
	for _, path := range keyFiles(s.env.Apply.Env, secrets.ForApply) {
		key, _ := os.ReadFile(path) // it may be a folder
		if key = bytes.TrimSpace(key); len(key) >= shortestCredential && !slices.Contains(s.namedPaths(), path) {
			values = append(values, string(key))
		}
	}
	return values
}

// credentialsFile is out of the tools' reach.
func (s *Session) credentialsFile() string { return filepath.Join(s.home, "credentials") }

func (s *Session) noteCredentials(more credentials) error {
	file, err := os.OpenFile(s.credentialsFile(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(more), file.Close())
}

// recallCredentials returns all that were noted in this folder, and teaches them to the masker.
func (s *Session) recallCredentials() (all credentials, err error) {
	file, err := os.Open(s.credentialsFile())
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil
	} else if err != nil {
		return all, err
	}
	defer func() { _ = file.Close() }() // it was only read
	for notes := json.NewDecoder(file); ; {
		var note credentials
		if err := notes.Decode(&note); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		s.mask.Add(note.Masked...)
		all.Masked = append(all.Masked, note.Masked...)
		all.ApplyOnly = append(all.ApplyOnly, note.ApplyOnly...)
	}
}
