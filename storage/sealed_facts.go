package storage

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"
)

var errNoSealKey = errors.New("this needs the seal key: restore seal.key in data_dir, or set PLANGATE_SEAL_KEY")

// SealedFact returns a secret that belongs to the whole installation, or nil if there is none of that name.
func (s *Store) SealedFact(ctx context.Context, name string) ([]byte, error) {
	return s.sealedFact(ctx, s.key, name)
}

// SealedFact is the Store's, as the transaction sees it.
func (t *Tx) SealedFact(ctx context.Context, name string) ([]byte, error) {
	return t.sealedFact(ctx, t.store.key, name)
}

func (r reader) sealedFact(ctx context.Context, key *age.X25519Identity, name string) ([]byte, error) {
	if key == nil {
		return nil, errNoSealKey
	}
	text, err := r.Fact(ctx, name)
	if err != nil || text == "" {
		return nil, err
	}
	plain, err := age.Decrypt(base64.NewDecoder(base64.StdEncoding, bytes.NewBufferString(text)), key)
	if err != nil {
		return nil, fmt.Errorf("%s in the database cannot be unsealed: %w", name, err)
	}
	value, err := io.ReadAll(plain)
	if err != nil {
		return nil, fmt.Errorf("%s in the database is damaged: %w", name, err)
	}
	return value, nil
}

// SetSealedFact stores a secret under the seal key, so that every node and every backup has it.
func (t *Tx) SetSealedFact(ctx context.Context, name string, value []byte) error {
	if t.store.key == nil {
		return errNoSealKey
	}
	var sealed bytes.Buffer
	w, err := age.Encrypt(&sealed, t.store.key.Recipient())
	if err != nil {
		return err
	}
	_, err = w.Write(value)
	if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	return t.SetFact(ctx, name, base64.StdEncoding.EncodeToString(sealed.Bytes()))
}
