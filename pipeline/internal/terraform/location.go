package terraform

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
)

// addressSettings are those that say which state a backend holds, each with the variable that it falls back on.
// Credentials and the like are left out, so that the same state with another password is still the same.
var addressSettings = []struct{ key, variable string }{
	{"bucket", ""}, {"key", ""}, {"prefix", ""}, {"path", ""},
	{"storage_account_name", ""}, {"container_name", ""},
	{"conn_str", "PG_CONN_STR"}, {"schema_name", "PG_SCHEMA_NAME"},
	{"address", "TF_HTTP_ADDRESS"},
	{"secret_suffix", ""}, {"namespace", ""},
	{"hostname", ""}, {"organization", ""},
}

// StateLocation is Location for the backend that Init chose.
func (r Root) StateLocation() (string, error) {
	backend, err := r.chosenBackend()
	return r.Location(backend), err
}

// Location is equal for two roots whose settings lead to the same state. It may hold a password.
func (r Root) Location(backend Backend) string {
	if backend.Type == "local" {
		path, _ := r.localPath(backend)
		return "local " + resolved(path)
	}
	if backend.canRunRemotely() {
		return fmt.Sprintf("remote %q", r.remoteWorkspace(backend))
	}
	location := backend.Type
	for _, setting := range addressSettings {
		if value := cmp.Or(backend.Settings[setting.key], r.Runner.Getenv(setting.variable)); value != "" {
			location += fmt.Sprintf(" %s=%q", setting.key, plainAddress(value))
		}
	}
	if workspace := r.namedWorkspace(); workspace != "" {
		location += fmt.Sprintf(" workspace=%q", backend.Settings["workspace_key_prefix"]+"/"+workspace)
	}
	return location
}

// plainAddress takes the user out of a URL, and a database's options too.
func plainAddress(value string) string {
	address, err := url.Parse(value)
	if err != nil || address.Host == "" {
		return strings.Trim(value, "/")
	}
	address.User = nil
	if strings.HasPrefix(address.Scheme, "postgres") {
		return address.Host + address.Path
	}
	return address.String()
}

// resolved follows the links in as much of a path as exists.
func resolved(path string) string {
	path = filepath.Clean(path)
	if actual, err := filepath.EvalSymlinks(path); err == nil {
		return actual
	}
	if folder := filepath.Dir(path); folder != path {
		return filepath.Join(resolved(folder), filepath.Base(path))
	}
	return path
}
