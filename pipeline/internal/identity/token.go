package identity

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

const (
	// Lifetime lets the last token of a cancelled apply outlast the wait for Terraform to save its state.
	Lifetime = 10 * time.Minute
	// clockSkew is how far a verifier's clock may be from ours.
	clockSkew = time.Minute
)

// Phase is what a job may do.
type Phase string

// Everything but an approved apply is a preview.
const (
	Preview Phase = "preview"
	Apply   Phase = "apply"
)

// Claims are what a token says of its job. Trust policies name them, so they are a format.
type Claims struct {
	Audience  string   `json:"aud"`
	Env       string   `json:"env"`
	Phase     Phase    `json:"phase"`
	Run       int64    `json:"run,omitempty,string"` // a drift check has none
	Repo      string   `json:"repo"`
	Branch    string   `json:"branch"`
	Commit    string   `json:"commit,omitempty"`
	Approvers []string `json:"approvers,omitempty"`
}

// Sign returns a new token.
func (i Issuer) Sign(ctx context.Context, c Claims) (string, error) {
	ring, err := i.keys(ctx)
	if err != nil {
		return "", err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: ring.Signing}, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", err
	}
	now := i.Now()
	registered := jwt.Claims{
		Issuer: i.URL, Subject: "env:" + c.Env + ":phase:" + string(c.Phase), ID: rand.Text(),
		IssuedAt:  jwt.NewNumericDate(now),
		NotBefore: jwt.NewNumericDate(now.Add(-clockSkew)),
		Expiry:    jwt.NewNumericDate(now.Add(Lifetime)),
	}
	return jwt.Signed(signer).Claims(registered).Claims(c).Serialize()
}
