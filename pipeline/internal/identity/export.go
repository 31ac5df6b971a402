package identity

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/go-jose/go-jose/v4"

	"github.com/plangate/plangate/storage"
)

const (
	discoveryPath = "/.well-known/openid-configuration"
	keySetPath    = "/.well-known/jwks.json"
)

type discovery struct {
	Issuer        string                    `json:"issuer"`
	KeySet        string                    `json:"jwks_uri"`
	ResponseTypes []string                  `json:"response_types_supported"`
	SubjectTypes  []string                  `json:"subject_types_supported"`
	Algorithms    []jose.SignatureAlgorithm `json:"id_token_signing_alg_values_supported"`
	Scopes        []string                  `json:"scopes_supported"`
	Claims        []string                  `json:"claims_supported"`
}

// Export writes what has to be served under the issuer's address into dir, and returns the files. None holds a secret.
func (i Issuer) Export(ctx context.Context, dir string) (files []string, err error) {
	ring, err := i.keys(ctx)
	if err != nil {
		return nil, err
	}
	public := jose.JSONWebKeySet{Keys: []jose.JSONWebKey{ring.Signing.Public(), ring.Next.Public()}}
	for _, key := range ring.stillNeeded(i.Now()) {
		public.Keys = append(public.Keys, key.Public)
	}
	discoveryFile := filepath.Join(dir, discoveryPath)
	keySetFile := filepath.Join(dir, keySetPath)
	if err := writePublic(keySetFile, public); err != nil {
		return nil, err
	}
	err = writePublic(discoveryFile, discovery{
		Issuer: i.URL, KeySet: i.URL + keySetPath, Algorithms: []jose.SignatureAlgorithm{algorithm},
		ResponseTypes: []string{"id_token"}, SubjectTypes: []string{"public"}, Scopes: []string{"openid"},
		Claims: []string{"iss", "sub", "aud", "exp", "nbf", "iat", "jti", "env", "phase", "run", "repo", "branch", "commit", "approvers"},
	})
	if err != nil {
		return nil, err
	}
	_, err = i.update(ctx, func(_ *storage.Tx, now *keyring) error {
		now.NextExported = now.NextExported || now.Next.KeyID == ring.Next.KeyID
		return nil
	})
	return []string{discoveryFile, keySetFile}, err
}

func writePublic[T discovery | jose.JSONWebKeySet](path string, content T) error {
	text, err := json.MarshalIndent(content, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}
