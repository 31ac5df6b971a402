package terraform

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
)

// serveWorkspaces plays HCP Terraform, with workspaces that are named after their execution mode.
func serveWorkspaces(j *job) (host string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("TFP-API-Version", "2.6")
		name := path.Base(r.URL.Path)
		switch {
		case name == "terraform.json":
			fmt.Fprint(w, `{"state.v2": "/api/v2/", "tfe.v2": "/api/v2/", "tfe.v2.1": "/api/v2/"}`)
		case r.Header.Get("Authorization") != "Bearer workspace-token":
			w.WriteHeader(http.StatusUnauthorized)
		case name == "ping":
			w.WriteHeader(http.StatusNoContent)
		case name == "entitlement-set":
			fmt.Fprint(w, `{"data": {"id": "org-1", "type": "entitlement-sets", "attributes": {"operations": true}}}`)
		case name == "local", name == "remote", name == "agent":
			fmt.Fprintf(w, `{"data": {"id": "ws-1", "type": "workspaces", "attributes":
				{"name": %q, "execution-mode": %[1]q, "terraform-version": "latest"}}}`, name)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	j.t.Cleanup(server.Close)
	host = server.Listener.Addr().String()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	j.Runner.Env = append(j.Runner.Env, "SSL_CERT_FILE="+j.write("ca.pem", string(certificate)),
		"TF_CLI_CONFIG_FILE="+j.write("cli.tfrc", fmt.Sprintf("credentials %q {\n token = \"workspace-token\"\n}\n", host)))
	return host
}

func TestOnlyLocalExecution(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		host := serveWorkspaces(j)
		j.BackendConfig = nil
		for _, block := range []string{"cloud", `backend "remote"`} {
			locations := map[string]bool{}
			for _, mode := range []string{"local", "remote", "agent", "absent"} {
				j.write("backend.tf", fmt.Sprintf("terraform {\n%s {\nhostname = %q\norganization = \"acme\"\nworkspaces { name = %q }\n}\n}\n", block, host, mode))
				backend, err := j.ReadBackend(j.Checkout)
				must(t, err)
				locations[j.Location(backend)] = true
				foreseen := j.CheckLocalExecution(t.Context(), backend)
				if mode == "absent" {
					if foreseen == nil || !strings.Contains(foreseen.Error(), "404") {
						t.Errorf("%s, with no such workspace: %v", block, foreseen)
					}
					continue
				}
				_, found := j.Init(t.Context(), j.log)
				for _, err := range []error{foreseen, found} {
					if mode == "local" && err != nil || mode != "local" && !errors.Is(err, ErrRemoteExecution) {
						t.Errorf("%s, %s: %v %s", block, mode, err, detail(err))
					}
				}
			}
			if len(locations) != 4 {
				t.Errorf("%s: four workspaces are at %v", block, locations)
			}
		}
	})
}
