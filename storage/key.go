package storage

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"filippo.io/age"
)

const (
	keyFile       = "seal.key"
	recipientFact = "seal_recipient"
)

// loadKey finds the seal key, and makes sure that it is the one this database was sealed with.
func (s *Store) loadKey(ctx context.Context, o Options) error {
	return s.Update(ctx, func(tx *Tx) error {
		recipient, err := tx.Fact(ctx, recipientFact)
		if err != nil {
			return err
		}
		text := o.SealKey
		source := "PLANGATE_SEAL_KEY"
		if text == "" {
			source = filepath.Join(o.Dir, keyFile)
			text, err = readKeyFile(source, recipient == "" && !o.Existing && o.URL == "")
		}
		missing := errors.Is(err, fs.ErrNotExist)
		switch {
		case missing && o.Existing:
			return nil // all but the sealed files can be read without it
		case missing && recipient == "":
			return errors.New("with PostgreSQL every node needs the same seal key: make one with age-keygen, and set PLANGATE_SEAL_KEY to it")
		case err != nil:
			return fmt.Errorf("%w: restore the seal key, or set PLANGATE_SEAL_KEY to it", err)
		}
		s.key = parseKey(text)
		if s.key == nil {
			return notAKey(source)
		}
		if recipient == "" && o.Existing {
			return nil // the first node to start decides which key it is
		}
		if recipient == "" {
			return tx.SetFact(ctx, recipientFact, s.key.Recipient().String())
		}
		if recipient != s.key.Recipient().String() {
			return fmt.Errorf("%s is not the key that it is sealed with, whose public half is %s: restore that key", source, recipient)
		}
		return nil
	})
}

func notAKey(source string) error {
	return fmt.Errorf("%s is not one age identity (AGE-SECRET-KEY-1…): make one with age-keygen", source)
}

func readKeyFile(path string, create bool) (string, error) {
	text, err := os.ReadFile(path)
	if !create || !errors.Is(err, fs.ErrNotExist) {
		return string(text), err
	}
	key, err := age.GenerateX25519Identity()
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintln(file, key)
	return key.String(), errors.Join(err, file.Sync(), file.Close())
}

func parseKey(text string) *age.X25519Identity {
	identities, err := age.ParseIdentities(strings.NewReader(text))
	if err != nil || len(identities) != 1 {
		return nil
	}
	key, _ := identities[0].(*age.X25519Identity)
	return key
}

// KeyedHash hashes data that holds secrets. Without the seal key, the hash cannot be used to guess them.
func (s *Store) KeyedHash(data []byte) string {
	mac := hmac.New(sha256.New, []byte(s.key.String()))
	mac.Write(data)
	return hex.EncodeToString(mac.Sum(nil))
}
