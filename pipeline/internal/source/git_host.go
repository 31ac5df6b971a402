package source

import (
	"net/url"
	"strings"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/git"
)

// GitHost is where the configured GitHub serves Git. An Enterprise Server has its API on that same host.
func (s *Source) GitHost(c *config.Config) git.Host {
	api, err := url.Parse(string(c.GitHub.APIURL))
	if err != nil {
		return git.Host{}
	}
	host := &url.URL{Scheme: api.Scheme, Host: api.Host}
	if strings.Trim(api.Path, "/") == "" {
		host.Host = strings.TrimPrefix(api.Host, "api.")
	}
	return git.Host{URL: host, Token: s.GitHub.GitToken}
}
