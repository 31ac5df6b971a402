package scenario

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

const (
	awsRoot     = "terraform/main.tf"
	stateBucket = "/acme-terraform-state"
	stateKey    = "shop/prod.tfstate"

	noAccountChecks = `
    skip_credentials_validation = true
    skip_requesting_account_id  = true
    skip_metadata_api_check     = true
`
)

var dummyKeys = awsKeys{ID: "dummy", Secret: "dummy"}

// awsExample is docs/example-aws, on the real provider and moto.
type awsExample struct {
	*workedExample
	moto string
}

// setUpAWSExample does what docs/example.md asks of its reader.
func setUpAWSExample(t *testing.T) *awsExample {
	w := newWorld(t, files{"README.md": "Infrastructure\n"})
	source := filepath.Join(testtools.Root(), "docs", "example-aws")
	read := func(path string) string {
		content, err := os.ReadFile(filepath.Join(source, path))
		w.must(err)
		return string(content)
	}
	e := &awsExample{
		workedExample: &workedExample{world: w, files: files{awsRoot: read(awsRoot)}, config: read("plangate.yaml")},
		moto:          testtools.StartMoto(t),
	}
	e.asks(dummyKeys, http.MethodPut, e.moto+stateBucket, "", http.StatusOK)
	e.asks(dummyKeys, http.MethodPut, e.moto+stateBucket+"?versioning",
		"<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>", http.StatusOK)

	e.edit(awsRoot,
		`backend "s3" {`, `backend "s3" {`+noAccountChecks+"use_path_style = true",
		`provider "aws" {`, `provider "aws" {`+noAccountChecks+"s3_use_path_style = true")
	e.putOnHost("clone/main.tf", e.files[awsRoot])
	e.runOnHost("env", e.places.Replace("TF_CLI_CONFIG_FILE=$PROVIDERS"), "CHECKPOINT_DISABLE=1",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL="+e.moto, "terraform", "-chdir=clone", "init", "-backend=false")
	e.files["terraform/.terraform.lock.hcl"] = e.readIfThere(e.hostFile("clone/.terraform.lock.hcl"))

	for _, name := range []string{"PROD_READER_KEY_ID", "PROD_READER_SECRET", "PROD_WRITER_KEY_ID", "PROD_WRITER_SECRET"} {
		e.Environ[name] = "dummy-" + strings.ToLower(name)
	}
	e.config = e.replaced(e.config, "/var/lib/plangate", e.DataDir(),
		"U01AAAAAAAA", stage.SlackID(mika), "U01BBBBBBBB", stage.SlackID(noor), "U01CCCCCCCC", stage.SlackID(sam))
	e.config += e.places.Replace(fmt.Sprintf(`
listen: 127.0.0.1:0
slack: {api_url: %q}
github: {api_url: %q, poll: 200ms}
defaults:
  env:
    TF_CLI_CONFIG_FILE: "$PROVIDERS"
    AWS_ENDPOINT_URL: %q
    AWS_EC2_METADATA_DISABLED: true
    GOGC: 400 # only saves time
`, e.Slack.APIURL(), e.GitHub.APIURL(), e.moto))
	return e
}

// calls makes a request of one of AWS's JSON services. Moto reads only the service's name from the signature.
func (e *awsExample) calls(service, action, body string) []byte {
	e.t.Helper()
	request, err := http.NewRequestWithContext(e.patient(), http.MethodPost, e.moto, strings.NewReader(body))
	e.must(err)
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=dummy/20260101/us-east-1/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
	request.Header.Set("Content-Type", "application/x-amz-json-1.1")
	request.Header.Set("X-Amz-Target", action)
	response, err := http.DefaultClient.Do(request)
	e.must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	e.must(err)
	if response.StatusCode != http.StatusOK {
		e.t.Fatalf("%s: status %d: %s", action, response.StatusCode, answer)
	}
	return answer
}

// retentions are days, by log group.
type retentions map[string]int

// hasLogGroups expects these and no others.
func (e *awsExample) hasLogGroups(want retentions) {
	e.t.Helper()
	var answer struct {
		LogGroups []struct {
			LogGroupName    string
			RetentionInDays int
		}
	}
	e.must(json.Unmarshal(e.calls("logs", "Logs_20140328.DescribeLogGroups", "{}"), &answer))
	got := retentions{}
	for _, group := range answer.LogGroups {
		got[group.LogGroupName] = group.RetentionInDays
	}
	if !maps.Equal(got, want) {
		e.t.Fatalf("AWS has the log groups %v, want %v", got, want)
	}
}

func (e *awsExample) parameter() string {
	e.t.Helper()
	return string(e.calls("ssm", "AmazonSSM.GetParameter", `{"Name": "/shop/log-group"}`))
}

// lockVersions grows whenever the lock is taken, since the bucket keeps deleted objects.
func (e *awsExample) lockVersions() int {
	e.t.Helper()
	versions := e.asks(dummyKeys, http.MethodGet, e.moto+stateBucket+"?versions", "", http.StatusOK)
	return strings.Count(versions, "<Key>"+stateKey+".tflock</Key>")
}

// appliesUnderLock approves a card, and expects the apply to take the state's lock and give it back.
func (e *awsExample) appliesUnderLock(card stage.Card) {
	e.t.Helper()
	before := e.lockVersions()
	e.apply(noor, card)
	if e.lockVersions() == before {
		e.t.Fatal("the apply took no lock")
	}
	e.asks(dummyKeys, http.MethodGet, e.moto+stateBucket+"/"+stateKey+".tflock", "", http.StatusNotFound)
}

func TestTheWorkedExampleOnAWS(t *testing.T) {
	testtools.Slow(t)
	e := setUpAWSExample(t)
	e.merge(mika, "Keep a log of orders", e.files)
	e.start()
	card := e.next("prod", policy.Waiting)
	e.says(card.Plain(), "+2 ~0 -0", "aws_cloudwatch_log_group.orders", "aws_ssm_parameter.log_group")
	e.hasLogGroups(retentions{})
	e.appliesUnderLock(card)
	e.hasLogGroups(retentions{"/shop/orders": 30})
	e.says(e.parameter(), "/shop/orders")
	e.says(e.asks(dummyKeys, http.MethodGet, e.moto+stateBucket+"/"+stateKey, "", http.StatusOK), "log-group:/shop/orders")
	// Terraform does not know of this stream, so it would not outlive a replacement.
	e.calls("logs", "Logs_20140328.CreateLogStream", `{"logGroupName": "/shop/orders", "logStreamName": "monday"}`)

	e.merge(mika, "Keep the log longer", e.edit(awsRoot, "retention_in_days = 30", "retention_in_days = 90"))
	card = e.next("prod", policy.Waiting)
	e.says(card.Plain(), "+0 ~1 -0", "aws_cloudwatch_log_group.orders")
	e.hasLogGroups(retentions{"/shop/orders": 30})
	e.appliesUnderLock(card)
	e.hasLogGroups(retentions{"/shop/orders": 90})

	e.merge(mika, "Rename the log", e.edit(awsRoot, "/shop/orders", "/shop/purchases"))
	card = e.next("prod", policy.Waiting)
	e.says(card.Plain(), "Blocked: 1", "replace aws_cloudwatch_log_group.orders")
	e.refused(noor, card, "Approve", "That takes Allow destroy first")
	e.click(mika, card, "Discard")
	e.becomes(card, policy.Discarded)
	e.hasLogGroups(retentions{"/shop/orders": 90})

	e.calls("logs", "Logs_20140328.PutRetentionPolicy", `{"logGroupName": "/shop/orders", "retentionInDays": 1}`)
	e.checkFinds(policy.Drifted, func() { e.slash(mika, "drift prod") })
	report := e.reported(1, policy.Drifted, "1 difference", "aws_cloudwatch_log_group.orders differs", "retention_in_days: ", "Unapplied: 1 commit")

	e.reconcile(mika, report)
	card = e.next("prod", policy.Waiting)
	e.says(card.Plain(), "repairs drift", "+0 ~1 -0")
	e.hasLogGroups(retentions{"/shop/orders": 1})
	e.appliesUnderLock(card)
	e.hasLogGroups(retentions{"/shop/orders": 90})
	e.says(e.parameter(), "/shop/orders")
	e.says(string(e.calls("logs", "Logs_20140328.DescribeLogStreams", `{"logGroupName": "/shop/orders"}`)), "monday")

	e.must(e.Stop())
	e.showsNone(e.Environ["PROD_READER_SECRET"], e.Environ["PROD_WRITER_SECRET"])
}
