package catalog

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/config"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// withKeys has one environment, with these keys. ${VALUE} is in the file `value` of dir.
func withKeys(t *testing.T, dir, keys string) *Catalog {
	t.Helper()
	path := filepath.Join(dir, "plangate.yaml")
	write(t, path, `data_dir: data
identity: {issuer: "https://id.example"}
people: [{github: mika, slack: U01A}]
environments:
  prod: {repo: acme/infra, channel: C01DEPLOYS, approvers: mika, ansible: {dir: site}, `+keys+"}")
	c, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	environ := map[string]string{
		"PLANGATE_SLACK_BOT_TOKEN": "xoxb-1", "PLANGATE_SLACK_APP_TOKEN": "xapp-1", "PLANGATE_GITHUB_TOKEN": "ghp_1", "VALUE_FILE": filepath.Join(dir, "value"),
	}
	secrets, err := config.ReadSecrets(c, func(name string) (string, bool) {
		value, set := environ[name]
		return value, set
	})
	if err != nil {
		t.Fatal(err)
	}
	cat, err := New(c, secrets, func(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) })
	if err != nil {
		t.Fatal(err)
	}
	return cat
}

func TestOnlyWhatDecidesAChangeSupersedes(t *testing.T) {
	for keys, supersedes := range map[string]bool{
		`secrets: {AWS_ACCESS_KEY_ID: "${VALUE}", AWS_SECRET_ACCESS_KEY: "${VALUE}", AWS_SESSION_TOKEN: "${VALUE}"}`: false,
		`secrets: {ARM_CLIENT_SECRET: "${VALUE}", GOOGLE_CREDENTIALS: "${VALUE}", TF_TOKEN_example_com: "${VALUE}"}`: false,
		`secrets: {VAULT_TOKEN: CHANGING, CLOUDFLARE_API_TOKEN: CHANGING}`:                                           false,
		`apply: {secrets: {ANYTHING: "${VALUE}", WRITTEN: CHANGING}}`:                                                false,

		`secrets: {TF_VAR_AWS_SECRET_ACCESS_KEY: "${VALUE}"}`:             true,
		`secrets: {DB_PASSWORD: "${VALUE}"}`:                              true,
		`secrets: {AWS_REGION: "${VALUE}"}`:                               true,
		`secrets: {AWS_PROFILE: "${VALUE}"}`:                              true,
		`secrets: {AWS_ROLE_ARN: "${VALUE}"}`:                             true,
		`secrets: {AWS_ENDPOINT_URL: "${VALUE}"}`:                         true,
		`secrets: {AWS_KMS_KEY_ID: "${VALUE}"}`:                           true,
		`secrets: {TF_TOKEN_CHANGING: same}`:                              true,
		`terraform: {dir: tf, backend_config: {secret_key: "${VALUE}"}}`:  true,
		`apply: {env: {AWS_ROLE_ARN: CHANGING}}`:                          true,
		`apply: {secrets: {CHANGING: same}}`:                              true,
		`audience: CHANGING, env: {P: "${PLANGATE_IDENTITY_TOKEN_FILE}"}`: true,
	} {
		dir := t.TempDir()
		read := func(value string) *Catalog {
			write(t, filepath.Join(dir, "value"), value)
			return withKeys(t, dir, strings.ReplaceAll(keys, "CHANGING", value))
		}
		before := read("first")
		after := read("second")
		if changed := before.Env("prod").SettingsHash != after.Env("prod").SettingsHash; changed != supersedes {
			t.Errorf("%s: the settings changed: %t", keys, changed)
		}
		if changed := fmt.Sprint(before.Node) != fmt.Sprint(after.Node); changed != supersedes {
			t.Errorf("%s: the nodes disagree: %t", keys, changed)
		}
	}
}

func TestEachJobReadsRotatedCredentials(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "value")
	write(t, file, "first-value")
	c := withKeys(t, dir, `secrets: {VAULT_TOKEN: "${VALUE}", TF_VAR_password: "${VALUE}"}, apply: {secrets: {WRITE: "${VALUE}"}}`)
	write(t, file, "\ufeffsecond-value\r\n")
	for apply, want := range map[bool]string{false: "", true: "second-value"} {
		env, err := c.ForJob(c.Env("prod"), apply)
		if err != nil {
			t.Fatal(err)
		}
		got := env.ToolSecrets
		if got.Variables["VAULT_TOKEN"] != "second-value" || got.Variables["TF_VAR_password"] != "first-value" || got.ForApply["WRITE"] != want {
			t.Errorf("for an apply (%t): %v and %v", apply, got.Variables, got.ForApply)
		}
	}
	if masked := c.Mask.String("second-value") + c.NewMasker().String("second-value"); strings.Contains(masked, "second") {
		t.Errorf("the new value shows: %s", masked)
	}
	write(t, file, "")
	if _, err := c.ForJob(c.Env("prod"), false); err == nil || !strings.Contains(err.Error(), "prod.secrets.VAULT_TOKEN: the file that VALUE_FILE names is blank") {
		t.Errorf("a blank file: %v", err)
	}
}
