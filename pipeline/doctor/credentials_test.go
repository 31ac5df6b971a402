package doctor

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/config"
)

func TestSharedCredentialsAreReported(t *testing.T) {
	type plain = map[string]string
	type secret = map[string]config.Secret
	const shared, separate = "previews with the credentials that it applies with", "of its own"
	for name, test := range map[string]struct {
		env  config.Environment
		want string
	}{
		"nothing":        {config.Environment{}, shared},
		"no credential":  {config.Environment{Apply: config.Apply{Env: plain{"TF_LOG": "info"}}}, shared},
		"one role":       {config.Environment{Env: plain{"AWS_ROLE_ARN": "a"}}, shared + " (AWS_ROLE_ARN)"},
		"the same value": {config.Environment{Secrets: secret{"A": "${K}"}, Apply: config.Apply{Secrets: secret{"B": "${K}"}}}, shared + " (B)"},
		"one of two":     {config.Environment{Secrets: secret{"VAULT_TOKEN": "a"}, Apply: config.Apply{Secrets: secret{"B": "b"}}}, shared + " (VAULT_TOKEN)"},
		"two roles":      {config.Environment{Env: plain{"AWS_ROLE_ARN": "a"}, Apply: config.Apply{Env: plain{"AWS_ROLE_ARN": "b"}}}, separate},
		"two keys":       {config.Environment{Secrets: secret{"VAULT_TOKEN": "a"}, Apply: config.Apply{Secrets: secret{"VAULT_TOKEN": "b"}}}, separate},
	} {
		c := &config.Config{Identity: config.Identity{Issuer: "https://id.example"}, Environments: map[string]*config.Environment{"prod": &test.env}}
		d := &diagnosis{config: c, secrets: &config.Secrets{}}
		d.checkCredentials()
		if len(d.Lines) != 1 || !strings.Contains(d.Lines[0].Text, test.want) {
			t.Errorf("%s: %v, want %q", name, d.Lines, test.want)
		}
	}
}
