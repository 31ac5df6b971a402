package secret

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	for name := range strings.FieldsSeq(`password db_password dbPassword DBPassword db-password DB_PASSWORD PGPASSWORD password2 db_pass
		MYSQL_PWD api_token APIToken authtoken client_secret private_key private_key_pem privateKey secret_key AWS_SECRET_ACCESS_KEY
		SECRET_KEY_BASE apikey x-api-key connection_string primaryConnectionString ConnectionStrings__For_Orders sentry_dsn passphrase
		secret_string password_hash DB_PASSWORD_PROD password_for_orders /prod/db/password spring.datasource.password credentials
		ansible_become_pass tunnel1_preshared_key Authorization`) {
		if !Named(name, "swordfish") {
			t.Errorf("%s is not taken for a secret", name)
		}
	}
	for name := range strings.FieldsSeq(`password_length token_ttl secret_arn secret_name secretName kms_key_id key public_key key_name
		http_tokens hash_key partition_key bypass compass monkey proxy_pass creation_token token_endpoint password_encryption
		secretKeyRef private_key_path PASSWORD_FILE access_key_id secret_version_id authorization_type connection_type tokenizer`) {
		if Named(name, "abc123def456") {
			t.Errorf("%s is taken for a secret", name)
		}
	}
	for _, value := range []string{"", "true", "required", "arn:aws:kms:eu-west-1:1:key/a", "projects/p/secrets/s", "~/.ssh/id_rsa", "{{ vaulted }}"} {
		if Named("password", value) {
			t.Errorf("%q is taken for a secret", value)
		}
	}
	if !Named("token_github", "abc123def456") || Named("token_exchange", "delegated") || Named("PasswordAuthentication", "yes") {
		t.Error("an unclear name does not go by its value")
	}
}

type heard []string

func (h *heard) AddNamed(value string) { *h = append(*h, value) }
func (*heard) AddWithin(string)        {}

func TestWalk(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":[{"b":{"dbPassword":"S","user":"plain"}}]}`:                                        "S",
		`{"password":4821,"max_tokens":4096,"manage_master_user_password":true}`:                 "4821",
		`{"environment":[{"name":"API_TOKEN","value":"S"},{"name":"TOKEN_TTL","value":"3600"}]}`: "S",
		`{"definitions":"[{\"environment\":[{\"Name\":\"SECRET\",\"Value\":\"S\"}]}]"}`:          "S",
		`{"passwords":{"alice":"S"},"api_keys":["T"]}`:                                           "S T",
		`{"credentials":{"username":"admin","host":"db","password":"S"}}`:                        "S",
		`{"secrets":["arn:aws:ssm:eu-west-1:1:parameter/a",{"name":"TOKEN","valueFrom":"x1"}]}`:  "",
		`{"secret":[{"secret_name":"tls","default_mode":"0644"},{"name":"db","value":"S"}]}`:     "S",
		`{"input":{"value":{"token":"S"},"type":["object",{"token":"string"}]}}`:                 "S",
	} {
		var value any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			t.Fatal(err)
		}
		var told heard
		Walk("", value, &told)
		slices.Sort(told)
		if got := strings.Join(told, " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
