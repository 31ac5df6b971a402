package git

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Host is a Git server, and the way to get a token for one of its repositories, named "owner/name".
type Host struct {
	URL   *url.URL
	Token func(ctx context.Context, repo string) (string, error)
}

// Relay lets another program's git fetch from a Host without ever holding the token.
// It listens on loopback, under a path that cannot be guessed, and passes on nothing but fetches.
type Relay struct {
	host    Host
	address string
	server  *http.Server
	tokens  sync.Map // by repository
	failed  atomic.Bool
}

// OpenRelay starts a relay, which the caller must close.
func OpenRelay(ctx context.Context, host Host) (*Relay, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	secret := "/" + rand.Text() + "/"
	r := &Relay{host: host, address: "http://" + listener.Addr().String() + secret}
	r.server = &http.Server{Handler: http.StripPrefix(secret, http.HandlerFunc(r.serve)), ReadHeaderTimeout: time.Minute}
	go func() { _ = r.server.Serve(listener) }() // it ends with Close
	return r, nil
}

// Close also ends the fetches that are under way.
func (r *Relay) Close() { _ = r.server.Close() }

// Failed reports whether the host refused a fetch, or could not be reached.
func (r *Relay) Failed() bool { return r.failed.Load() }

// Env sends git here for the host's HTTPS and SSH addresses. It adds to the settings that getenv has already.
func (r *Relay) Env(getenv func(string) string) (env []string) {
	settings := []setting{{"http." + r.address + ".proxy", ""}}
	ssh := "git@" + r.host.URL.Hostname()
	for _, start := range []string{r.host.URL.String() + "/", ssh + ":", "ssh://" + ssh + "/", "ssh://" + ssh + ":22/"} {
		settings = append(settings, setting{"url." + r.address + ".insteadOf", start})
	}
	count, _ := strconv.Atoi(getenv("GIT_CONFIG_COUNT")) // none, if it is not set
	for _, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.value))
		count++
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", count))
}

var fetchPath = regexp.MustCompile(`^/?(\w[\w-]*/\.?[\w-][\w.-]*?)(?:\.git)?/(info/refs|git-upload-pack)$`)

func (r *Relay) serve(w http.ResponseWriter, request *http.Request) {
	found := fetchPath.FindStringSubmatch(request.URL.Path)
	if found == nil || found[2] == "info/refs" && request.URL.RawQuery != "service=git-upload-pack" {
		r.refuse(w, "plangate passes on only fetches")
		return
	}
	repo := found[1]
	proxy := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL = r.host.URL.ResolveReference(&url.URL{Path: "/" + repo + ".git/" + found[2], RawQuery: request.URL.RawQuery})
			p.Out.Host = ""
			if token := r.token(request.Context(), repo); token != "" {
				p.Out.SetBasicAuth("x-access-token", token)
			}
		},
		ModifyResponse: func(response *http.Response) error {
			if response.StatusCode != http.StatusOK {
				return fmt.Errorf(`%s: check the address, and that its token or App has "Contents: read" there`, strings.ToLower(response.Status))
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			r.refuse(w, fmt.Sprintf("plangate cannot fetch %s: %v", repo, err))
		},
	}
	// The host may start its answer before the end of the request has been noticed.
	_ = http.NewResponseController(w).EnableFullDuplex()
	proxy.ServeHTTP(w, request)
}

func (r *Relay) refuse(w http.ResponseWriter, why string) {
	r.failed.Store(true)
	http.Error(w, why, http.StatusForbidden)
}

// token is empty if there is none to be had, as for a public repository on which the App is not installed.
func (r *Relay) token(ctx context.Context, repo string) string {
	known, _ := r.tokens.LoadOrStore(repo, sync.OnceValue(func() string {
		token, _ := r.host.Token(ctx, repo)
		return token
	}))
	return known.(func() string)()
}
