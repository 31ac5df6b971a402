package terraform

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"
)

// ErrRemoteExecution means that a cloud block or the remote backend would plan and apply on its own servers.
var ErrRemoteExecution = errors.New("plangate supports only local execution, since a remote run can be confirmed outside the gate")

// remoteWorkspaces is the workspaces block of a cloud block or of the remote backend.
type remoteWorkspaces struct {
	Name   string `json:"name"`
	Prefix string `json:"prefix"`
}

func (b Backend) canRunRemotely() bool { return b.Type == "cloud" || b.Type == "remote" }

// remoteWorkspace is a workspace of HCP Terraform, or of a server like it.
type remoteWorkspace struct{ host, organization, name string }

func (r Root) remoteWorkspace(backend Backend) remoteWorkspace {
	w := remoteWorkspace{
		host: backend.Settings["hostname"], organization: backend.Settings["organization"], name: backend.workspaces.Name,
	}
	if backend.Type == "cloud" {
		w.host = cmp.Or(w.host, r.Runner.Getenv("TF_CLOUD_HOSTNAME"))
		w.organization = cmp.Or(w.organization, r.Runner.Getenv("TF_CLOUD_ORGANIZATION"))
	}
	w.host = cmp.Or(w.host, "app.terraform.io")
	if w.name == "" && r.namedWorkspace() != "" {
		w.name = backend.workspaces.Prefix + r.namedWorkspace()
	}
	return w
}

// CheckLocalExecution asks a backend that can run Terraform itself whether it would, and refuses unless the answer is no.
func (r Root) CheckLocalExecution(ctx context.Context, backend Backend) error {
	if !backend.canRunRemotely() {
		return nil
	}
	w := r.remoteWorkspace(backend)
	mode, err := r.executionMode(ctx, w, backend.Settings["token"])
	if err != nil {
		return fmt.Errorf("plangate supports only local execution, and cannot tell the execution mode of the workspace at %s: %w", w.host, err)
	}
	if mode != "local" {
		return fmt.Errorf("%w, and %s/%s at %s has the execution mode %q: set it to Local in the workspace's settings",
			ErrRemoteExecution, w.organization, w.name, w.host, mode)
	}
	return nil
}

func (r Root) executionMode(ctx context.Context, w remoteWorkspace, token string) (string, error) {
	if w.organization == "" || w.name == "" {
		return "", errors.New("name the organization and the workspace in the root, or the workspace in terraform.workspace")
	}
	settings := r.readCLIConfig()
	if token = cmp.Or(token, r.hostToken(settings, w.host)); token == "" {
		return "", fmt.Errorf("there is no token: add %s to the environment's secrets", tokenVariable(w.host))
	}
	r.Mask.Add(token)
	discovery := &url.URL{Scheme: "https", Host: w.host, Path: "/.well-known/terraform.json"}
	services := struct {
		API string `json:"tfe.v2"`
	}{hostService(settings, w.host, "tfe.v2")}
	if services.API == "" {
		if err := r.getJSON(ctx, discovery, token, &services); err != nil {
			return "", err
		}
	}
	api, err := discovery.Parse(services.API)
	if err != nil || services.API == "" {
		return "", errors.New("the host offers no API for workspaces: correct the hostname")
	}
	var answer struct {
		Data struct {
			Attributes struct {
				Mode string `json:"execution-mode"`
			} `json:"attributes"`
		} `json:"data"`
	}
	address := api.JoinPath("organizations", url.PathEscape(w.organization), "workspaces", url.PathEscape(w.name))
	err = r.getJSON(ctx, address, token, &answer)
	return answer.Data.Attributes.Mode, err
}

func (r Root) getJSON(ctx context.Context, address *url.URL, token string, answer any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := r.send(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s: check that the workspace exists, and that the token may read it", address.Path, response.Status)
	}
	return json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(answer)
}

// send trusts the certificates that the environment's tools do.
func (r Root) send(request *http.Request) (*http.Response, error) {
	authorities, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if own, err := os.ReadFile(r.Runner.Getenv("SSL_CERT_FILE")); err == nil {
		authorities.AppendCertsFromPEM(own)
	}
	client := http.Client{Timeout: 20 * time.Second, Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: authorities},
	}}
	return client.Do(request)
}
