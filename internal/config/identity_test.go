package config

import (
	"strings"
	"testing"
)

func TestMistakesInCredentials(t *testing.T) {
	for more, want := range map[string]string{
		`identity: {issuer: id.example}`:                           "not an issuer's address",
		`identity: {issuer: "https://id.example/?a=b"}`:            "not an issuer's address",
		`identity: {issuer: "http://id.example"}`:                  "only over HTTPS",
		`    audience: " "`:                                        "audience: this is blank",
		`    apply: {env: {A: b}, secrets: {A: c}}`:                "apply.env.A: this is under secrets too",
		`    apply: {env: {A: "${B}"}}`:                            "apply.env.A: ${…} is read only under secrets",
		`    apply: {secrets: {A: " "}}`:                           "apply.secrets.A: this secret is blank",
		`    apply: {env: {TF_CLI_ARGS_apply: -destroy}}`:          "apply.env.TF_CLI_ARGS_apply",
		`    apply: {env: {A: "${PLANGATE_IDENTITY_TOKEN_FILE}"}}`: "no token file without identity.issuer",
		`    secrets: {A: "${PLANGATE_IDENTITY_TOKEN_FILE}"}`:      "filled in only under env",
	} {
		if _, err := load(t, clean+more); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", more, err, want)
		}
	}
}

func TestAnIssuerLosesItsLastSlash(t *testing.T) {
	if got := mustLoad(t, clean+`identity: {issuer: "https://id.example/plangate/"}`).Identity.Issuer; got != "https://id.example/plangate" {
		t.Errorf("issuer = %s", got)
	}
}
