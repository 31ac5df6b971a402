package scenario

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

const stateInS3 = `terraform {
  backend "s3" {
    bucket                      = "state"
    key                         = "prod.tfstate"
    use_path_style              = true
    use_lockfile                = true
    skip_credentials_validation = true
    skip_requesting_account_id  = true
    skip_metadata_api_check     = true
  }
}
`

// bucketPolicies are named after the phases. A plan needs the lock.
var bucketPolicies = map[string]string{
	"preview": `{"Effect": "Allow", "Action": ["s3:GetObject", "s3:ListBucket"], "Resource": ["arn:aws:s3:::*"]},
		{"Effect": "Allow", "Action": ["s3:PutObject", "s3:DeleteObject"], "Resource": ["arn:aws:s3:::state/*.tflock"]}`,
	"apply": `{"Effect": "Allow", "Action": ["s3:*"], "Resource": ["arn:aws:s3:::*"]}`,
}

type awsKeys struct {
	ID      string `xml:"AssumeRoleWithWebIdentityResult>Credentials>AccessKeyId"`
	Secret  string `xml:"AssumeRoleWithWebIdentityResult>Credentials>SecretAccessKey"`
	Session string `xml:"AssumeRoleWithWebIdentityResult>Credentials>SessionToken"`
}

// asks makes a request and expects a status. MinIO listens before it has loaded its accounts, and announces nothing when it has.
func (w *world) asks(keys awsKeys, method, address, body string, want int) string {
	w.t.Helper()
	for ctx, ticks := w.patient(), time.Tick(100*time.Millisecond); ; <-ticks {
		status, answer := w.signedRequest(ctx, keys, method, address, body)
		if strings.Contains(answer, "XMinioServerNotInitialized") {
			continue
		}
		if status != want {
			w.t.Fatalf("%s %s: status %d, want %d: %s", method, address, status, want, answer)
		}
		return answer
	}
}

// signedRequest uses AWS's signature, version 4.
func (w *world) signedRequest(ctx context.Context, keys awsKeys, method, address, body string) (status int, text string) {
	w.t.Helper()
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	w.must(err)
	now := time.Now().UTC().Format("20060102T150405Z")
	scope := now[:8] + "/us-east-1/s3/aws4_request"
	payload := fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
	canonical := strings.Join([]string{method, request.URL.Path, request.URL.RawQuery, "host:" + request.Host, "x-amz-date:" + now, "", "host;x-amz-date", payload}, "\n")
	signature := []byte("AWS4" + keys.Secret)
	for _, part := range append(strings.Split(scope, "/"), fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", now, scope, sha256.Sum256([]byte(canonical)))) {
		mac := hmac.New(sha256.New, signature)
		mac.Write([]byte(part))
		signature = mac.Sum(nil)
	}
	request.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=host;x-amz-date, Signature=%x", keys.ID, scope, signature))
	request.Header.Set("X-Amz-Date", now)
	request.Header.Set("X-Amz-Content-Sha256", payload)
	if keys.Session != "" {
		request.Header.Set("X-Amz-Security-Token", keys.Session)
	}
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	w.must(err)
	return response.StatusCode, string(answer)
}

// noteSessions passes token exchanges on to a server, and keeps the keys that it grants by "ROLE SESSION".
// It leaves the role out, since MinIO knows none of AWS's and takes the policy from the token's phase.
func noteSessions(server string, granted *sync.Map) http.HandlerFunc {
	target, _ := url.Parse(server)
	return func(w http.ResponseWriter, r *http.Request) {
		name := r.PostFormValue("RoleArn") + " " + r.PostFormValue("RoleSessionName")
		r.PostForm.Del("RoleArn")
		body := r.PostForm.Encode()
		r.Body = io.NopCloser(strings.NewReader(body))
		r.ContentLength = int64(len(body))
		answer := httptest.NewRecorder()
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(answer, r)
		var keys awsKeys
		if xml.Unmarshal(answer.Body.Bytes(), &keys) == nil && keys.ID != "" {
			granted.Store(name, keys)
		}
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}
}

func TestARealVerifierRefusesThePreviewsWriteAndTakesTheApplys(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, files{"terraform/main.tf": stateInS3 + resource("app", "v1")})
	public := filepath.Join(w.Dir, "public")
	issuer := httptest.NewServer(http.FileServer(http.Dir(public)))
	defer issuer.Close()
	settings := stage.Settings{More: fmt.Sprintf("identity: {issuer: %q}", issuer.URL), Environments: prodTerraform}
	w.configure(settings)
	w.prints("identity", "export", public)

	s3 := testtools.StartMinio(t, "MINIO_IDENTITY_OPENID_CONFIG_URL="+issuer.URL+"/.well-known/openid-configuration",
		"MINIO_IDENTITY_OPENID_CLIENT_ID=sts.amazonaws.com", "MINIO_IDENTITY_OPENID_CLAIM_NAME=phase")
	root := awsKeys{ID: s3.User, Secret: s3.Password}
	w.asks(root, http.MethodPut, s3.URL+"/state", "", http.StatusOK)
	for name, statements := range bucketPolicies {
		w.asks(root, http.MethodPut, s3.URL+"/minio/admin/v3/add-canned-policy?name="+name, `{"Version": "2012-10-17", "Statement": [`+statements+`]}`, http.StatusOK)
	}
	var granted sync.Map
	sts := httptest.NewServer(noteSessions(s3.URL, &granted))
	defer sts.Close()
	session := func(name string) awsKeys {
		keys, found := granted.Load("arn:aws:iam::123456789012:role/" + name)
		if !found {
			t.Fatalf("no keys were granted for %s", name)
		}
		return keys.(awsKeys)
	}

	settings.Environments += fmt.Sprintf(`    env:
      AWS_REGION: us-east-1
      AWS_EC2_METADATA_DISABLED: true
      AWS_ENDPOINT_URL: %s
      AWS_ENDPOINT_URL_STS: %s
      AWS_ROLE_ARN: arn:aws:iam::123456789012:role/reader
    apply: {env: {AWS_ROLE_ARN: "arn:aws:iam::123456789012:role/writer"}}`, s3.URL, sts.URL)
	w.serveWith(settings)
	card := w.next("prod", policy.Waiting)
	preview := session("reader plangate-run-1-preview-prod")
	state := s3.URL + "/state/prod.tfstate"
	w.says(w.asks(preview, http.MethodPut, state, "{}", http.StatusForbidden), "AccessDenied")

	w.prints("identity", "rotate") // the verifier has only the first export
	w.apply(noor, card)
	session("writer plangate-run-1-apply-prod")
	w.says(w.asks(preview, http.MethodGet, state, "", http.StatusOK), `"v1"`)
}
