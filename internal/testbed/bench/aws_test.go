package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

const (
	awsSettings = `
terraform {
  backend "s3" {
    bucket                      = "state"
    key                         = "prod.tfstate"
    region                      = "us-east-1"
    use_lockfile                = true
    use_path_style              = true
    skip_credentials_validation = true
    skip_requesting_account_id  = true
    skip_metadata_api_check     = true
  }
}

provider "aws" {
  region                      = "us-east-1"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
}
`
	// planInAKeptClone is the quickest way by hand: its .terraform has the provider already.
	planInAKeptClone = `
git pull --quiet
terraform -chdir=prod init -input=false -no-color
terraform -chdir=prod plan -input=false -no-color -out=tfplan
terraform -chdir=prod show -json tfplan >plan.json
`
)

func logGroups(release int) files {
	return files{"prod/main.tf": fmt.Sprintf(`resource "aws_cloudwatch_log_group" "app" {
  count = 10
  name  = "/app/${count.index}"
  tags  = { release = "%d" }
}
`, release)}
}

// variables are for the bot's tools and for a script alike.
type variables map[string]string

func (v variables) settings() string {
	text, _ := json.Marshal(v) // strings have a JSON form, which is YAML too
	return "    env: " + string(text) + "\n"
}

func (v variables) exports() (script string) {
	for name, value := range v {
		script += fmt.Sprintf("export %s='%s'\n", name, value)
	}
	return script
}

// startAWS starts moto with a bucket for the state, and returns the variables that lead to it and to the provider.
func startAWS(b *testing.B) variables {
	moto := testtools.StartMoto(b)
	request, err := http.NewRequestWithContext(b.Context(), http.MethodPut, moto+"/state", nil)
	must(b, err)
	response, err := http.DefaultClient.Do(request)
	must(b, err)
	must(b, response.Body.Close())
	return variables{
		"TF_CLI_CONFIG_FILE": testtools.ProviderConfig(b), "AWS_ENDPOINT_URL": moto, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "dummy-id", "AWS_SECRET_ACCESS_KEY": "dummy-key",
	}
}

func BenchmarkAWS(b *testing.B) {
	aws := startAWS(b)
	first := logGroups(0)
	first["prod/settings.tf"] = awsSettings
	w := newWorld(b, first)
	clone := b.TempDir()
	w.shell(clone, aws.exports()+`git clone --quiet "$ORIGIN" .
terraform -chdir=prod init -input=false -no-color
mv prod/.terraform.lock.hcl $WORLD/lock`)
	_, err := w.repo.Merge(w.release(files{"prod/.terraform.lock.hcl": w.read("lock")}))
	must(b, err)
	w.serve(environment("prod") + aws.settings())
	card := w.await(after("prod", 0), policy.Waiting, "+10 ~0 -0")
	w.apply(card)

	release := 0
	took := inTurns(*rounds,
		func() (seconds float64) {
			release++
			card, seconds = w.timeToCard(card, logGroups(release), "+0 ~10 -0")
			return seconds
		},
		func() float64 { return w.shell(clone, aws.exports()+planInAKeptClone, "0 to add, 10 to change") },
	)
	report(row{"Merge to card, warm: the AWS provider on moto, 10 resources", "s", took[0], took[1], ratioAtMost(0.80)})
}
