package identity

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/plangate/plangate/storage"
)

const (
	keysFact = "identity_keys"
	// algorithm is the one that AWS, Google Cloud, Azure and Vault all take.
	algorithm = jose.RS256
	keyBits   = 2048
)

// Issuer signs tokens with the keys that are sealed in the database.
type Issuer struct {
	URL   string
	Store *storage.Store
	Now   func() time.Time
}

// keyring is stored as JSON. Next is published long before it signs, so that a rotation breaks no job.
type keyring struct {
	Signing      jose.JSONWebKey `json:"signing"`
	Next         jose.JSONWebKey `json:"next"`
	NextExported bool            `json:"next_exported,omitempty"`
	Retired      []retiredKey    `json:"retired,omitempty"`
}

// retiredKey is published until the last token that it signed has expired.
type retiredKey struct {
	Public jose.JSONWebKey `json:"public"`
	Until  time.Time       `json:"until"`
}

func newKey() (jose.JSONWebKey, error) {
	private, err := rsa.GenerateKey(rand.Reader, keyBits)
	if err != nil {
		return jose.JSONWebKey{}, err
	}
	key := jose.JSONWebKey{Key: private, Algorithm: string(algorithm), Use: "sig"}
	thumbprint, err := key.Thumbprint(crypto.SHA256)
	key.KeyID = base64.RawURLEncoding.EncodeToString(thumbprint)
	return key, err
}

// keys makes the first ones if there are none.
func (i Issuer) keys(ctx context.Context) (ring keyring, err error) {
	stored, err := i.Store.SealedFact(ctx, keysFact)
	if err != nil {
		return ring, err
	}
	if stored != nil {
		err = json.Unmarshal(stored, &ring)
		return ring, err
	}
	signing, signingErr := newKey()
	next, nextErr := newKey()
	if err := errors.Join(signingErr, nextErr); err != nil {
		return ring, err
	}
	return i.update(ctx, func(_ *storage.Tx, ring *keyring) error {
		if ring.Signing.Key == nil { // another node may have been quicker
			*ring = keyring{Signing: signing, Next: next}
		}
		return nil
	})
}

func (i Issuer) update(ctx context.Context, change func(*storage.Tx, *keyring) error) (ring keyring, err error) {
	err = i.Store.Update(ctx, func(tx *storage.Tx) error {
		stored, err := tx.SealedFact(ctx, keysFact)
		if stored != nil {
			err = json.Unmarshal(stored, &ring)
		}
		if err != nil {
			return err
		}
		if err := change(tx, &ring); err != nil {
			return err
		}
		changed, err := json.Marshal(ring)
		if err != nil {
			return err
		}
		return tx.SetSealedFact(ctx, keysFact, changed)
	})
	return ring, err
}

// Rotate retires the signing key for the one that was published ahead, and says so in the words of the audit record.
func (i Issuer) Rotate(ctx context.Context) (summary string, err error) {
	next, err := newKey()
	if err != nil {
		return "", err
	}
	_, err = i.update(ctx, func(tx *storage.Tx, ring *keyring) error {
		if !ring.NextExported {
			return errors.New("no verifier knows the next key yet, so its tokens would be refused: run `plangate identity export DIR`, publish the files, and then rotate")
		}
		summary = fmt.Sprintf("Identity tokens are now signed with the key %s, in place of %s.", ring.Next.KeyID, ring.Signing.KeyID)
		retired := retiredKey{Public: ring.Signing.Public(), Until: i.Now().Add(Lifetime + clockSkew)}
		*ring = keyring{Signing: ring.Next, Next: next, Retired: append(ring.stillNeeded(i.Now()), retired)}
		return tx.RecordFromCommand(ctx, storage.Event{At: i.Now(), Kind: storage.KeyRotated, Text: summary})
	})
	return summary, err
}

func (r keyring) stillNeeded(now time.Time) []retiredKey {
	return slices.DeleteFunc(slices.Clone(r.Retired), func(key retiredKey) bool { return now.After(key.Until) })
}
