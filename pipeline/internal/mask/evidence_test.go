package mask

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// wantMasked takes a text in which «…» is around all that has to be hidden, and nothing else may be.
func wantMasked(t *testing.T, m *Masker, text string) {
	t.Helper()
	raw := strings.NewReplacer("«", "", "»", "").Replace(text)
	want := regexp.MustCompile(`«[^»]*»`).ReplaceAllString(text, "***")
	if got := m.String(raw); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := streamed(t, m, raw, 3); got != want {
		t.Errorf("in pieces, got\n%s\nwant\n%s", got, want)
	}
}

const riskyPlan = `  # module.shop["orders"].aws_security_group.orders will be destroyed
  - resource "aws_security_group" "orders" {
      ~ cidr_blocks = ["0.0.0.0/0"]
      ~ ipv6_cidr_blocks = [
          + "::/0",
        ]
      ~ from_port = 5432 -> 3389 # forces replacement
      + ports = [
          + "8000-9000",
        ]
      + acl = "public-read"
      + publicly_accessible = true
      + region = "eu-west-1"
      + instance_class = "db.r6g.16xlarge"
      + machine_type = "n2-highmem-64"
      + Action = [
          + "s3:*",
          + "iam:PassRole",
        ]
      + Resource = "*"
      + policy_arn = "arn:aws:iam::aws:policy/AdministratorAccess"
Plan: 0 to add, 0 to change, 1 to destroy.
module.shop["orders"].aws_security_group.orders: Destroying...
`

func TestNoSecretHidesEvidence(t *testing.T) {
	t.Parallel()
	secrets := []string{riskyPlan, "0.0.0", "estroy", "orders", "aws_security_group", "0.0.0.0/0", "5432", "3389", "west"}
	secrets = slices.Concat(secrets, strings.Split(riskyPlan, "\n"), strings.Fields(riskyPlan))
	for _, secret := range secrets {
		m := New()
		m.AddAddress(`module.shop["orders"].aws_security_group.orders`)
		m.AddMarked(secret)
		m.AddNamed(secret)
		if got := m.String(riskyPlan); got != riskyPlan {
			t.Errorf("with the secret %q:\n%s", secret, got)
		}
	}
}

func TestEvidenceDoesNotShowSecrets(t *testing.T) {
	t.Parallel()
	m := New("my true love", "swordfish")
	m.AddAddress("aws_db_instance.orders")
	m.AddPrinted(`aws_db_instance.orders["spelled-swordfish"]`)
	for _, value := range []string{"orders", "0.0.0.0/0", "4821", "x9!", "hunter2"} {
		m.AddNamed(value)
	}
	wantMasked(t, m, `  # aws_db_instance.orders will be created
      ~ password = "«orders»" -> "«0.0.0.0/0»"
      + token    = "«aws_db_instance.orders»"
      + note     = "«orders», «my true love», «x9!», ax9! and app_user.«hunter2»"
      + input    = «4821»
      + port     = "«hunter2»"
      + «hunter2»  = "a key"
aws_db_instance.orders["«hunter2»"]: Creation complete after 1s [id=«orders»]
aws_db_instance.orders["«swordfish»"] aws_db_instance.orders["spelled-swordfish"] is open to 0.0.0.0/0.
`)
}

func TestHidesKey(t *testing.T) {
	t.Parallel()
	m := New("configured", "eu-west-1")
	for _, value := range []string{"prod-db", "web1", "hunter2"} {
		m.AddNamed(value)
	}
	for _, value := range []string{"orders", "subnet-0a1b2c3d4e5f", "Zx81kQp0vLm3Tt"} {
		m.AddMarked(value)
	}
	for key, want := range map[string]bool{
		"a-configured-one": true, "hunter2": true, "Zx81kQp0vLm3Tt": true, "redis://:pw@host": true, "ghp_abcd1234": true,
		"prod-db": false, "web1": false, "orders": false, "subnet-0a1b2c3d4e5f": false, "eu-west-1": false, "": false,
	} {
		if m.HidesKey(key) != want {
			t.Errorf("%q: want %t", key, want)
		}
	}
}

func TestValuesThatTheTextCallsSecret(t *testing.T) {
	t.Parallel()
	wantMasked(t, New(), `      + api_token = "«x»"
      ~ "DB_PASSWORD" = "«a \"b\"»" -> "«c»" # forces replacement
      - pin_password = «1234» -> null
      + body = "{\"clientSecret\":\"«abc»\",\"token_ttl\":\"3600\"}"
-password=«old» user=app
+  db_password: «swordfish»
+secret_key = «two words»
a_b.c (local-exec): Executing: ["export API_TOKEN=«abc»; login --password «abc123x» --user app"]
connecting with password: «hunter2» to postgres://app:«p@ss»@db/orders and amqp://app:«a/b»@mq, not http://host:8080/a@b
      + password = (sensitive value)
      + password_length = 16
      + http_tokens = "required"
      + manage_master_user_password = true
      + secrets = [
      + secret = "arn:aws:secretsmanager:eu-west-1:1:secret:db-a1b2c3"
  12:   password = var.db_password
terraform_data.password: Creating...
Error: invalid token: it has expired
token: permission denied
TOKEN="$(curl host | sh)"
`)
}

func TestShapes(t *testing.T) {
	t.Parallel()
	// In parts, so that no scanner takes this file for a leak.
	code := strings.Repeat("aB3dE6gH", 20)
	for _, token := range []string{
		"AKIA" + "Q7R2S3T4U5V6W7X2", "AIza" + code[:35], "glpat-" + code[:20], "sk_" + "live_" + code[:24], "npm_" + code[:36],
		"hvs." + code[:96], "gho_" + code[:36], code[:14] + ".atlasv1." + code[:64], "eyJ" + code[:20] + ".eyJ" + code[:20] + "." + code[:20],
		"https://hooks.slack.com/services/" + code[:44],
	} {
		wantMasked(t, New(), strings.ReplaceAll(`note = "%" (%), said\n%, and %. Bearer «`+code[:32]+"»\n", "%", "«"+token+"»"))
	}
	wantMasked(t, New(), `id = "0b5e2d1c-77aa-4c3e-9d10-5f6a7b8c9d0e" kms_key_id = "1234abcd-12ab-34cd-56ef-1234567890ab"
commit 5c8de0e5c8de0e5c8de0e5c8de0e5c8de0e12345 key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5`+code[:44]+`"`)

	begin := "-----BEGIN RSA " + "PRIVATE KEY-----"
	end := "-----END RSA " + "PRIVATE KEY-----"
	wantMasked(t, New(), fmt.Sprintf(`pem = "%[1]s\n«%[3]s\nQQ==\n»%[2]s"
a_b.c (local-exec): %[1]s
a_b.c (local-exec): «%[3]s»
a_b.d: Creation complete after 0s
a_b.c (local-exec): «QQ==»
a_b.c (local-exec): %[2]s
a_b.c (local-exec): done
+%[1]s
+«%[3]s»
  # a_b.c will be destroyed
`, begin, end, code[:64]))
}

func TestEveryShapeCompiles(t *testing.T) {
	t.Parallel()
	patterns := map[*regexp.Regexp]bool{}
	for _, all := range shapes() {
		for _, s := range all {
			patterns[s.pattern()] = true
			if len(s.keyword) < 2 {
				t.Errorf("the keyword %q is too short", s.keyword)
			}
		}
	}
	if len(patterns) < 100 {
		t.Errorf("only %d shapes", len(patterns))
	}
}

func BenchmarkPlanText(b *testing.B) {
	m := New()
	var plan strings.Builder
	for i := range 5000 {
		m.AddNamed(fmt.Sprintf("s3cret-%06d", i))
		m.AddAddress(fmt.Sprintf("aws_db_instance.db%d", i))
		fmt.Fprintf(&plan, "%s      + id = \"0b5e2d1c-77aa-4c3e-9d10-%012d\"\n      + note = \"s3cret-%06[2]d\"\n", riskyPlan, i)
	}
	b.SetBytes(int64(plan.Len()))
	for b.Loop() {
		m.String(plan.String())
	}
}
