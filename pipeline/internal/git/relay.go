package git

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Host is a Git server, and the way to get a token for one of its repositories, named "owner/name".
type Host struct {
	URL   *url.URL
	Token func(ctx context.Context, repo string) (string, error)
}

// ErrWithheld is for a Host's Token, when unmerged code asks for a repository that it must not read.
var ErrWithheld = errors.New("a pull request is previewed only with private repositories that the environment uses already")

// passHeader carries the relay's secret. In the address it would show in git's arguments, which every user of the host can read.
const passHeader = "X-Plangate-Relay"

// Relay lets another program's git fetch from a Host without ever holding the token.
// It listens on loopback, serves only those who have its secret, and passes on nothing but fetches.
type Relay struct {
	host    Host
	address string
	secret  string
	server  *http.Server

	mu      sync.Mutex
	tokens  map[string]func() (string, error) // by repository
	fetched []string
	failed  bool
}

// OpenRelay starts a relay, which the caller must close.
func OpenRelay(ctx context.Context, host Host) (*Relay, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &Relay{
		host:    host,
		address: "http://" + listener.Addr().String() + "/",
		secret:  rand.Text(),
		tokens:  map[string]func() (string, error){},
	}
	r.server = &http.Server{Handler: http.HandlerFunc(r.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = r.server.Serve(listener) }() // it ends with Close
	return r, nil
}

// Close also ends the fetches that are under way. It returns the repositories that were read, in lower case,
// and whether the host refused a fetch or could not be reached.
func (r *Relay) Close() (fetched []string, failed bool) {
	_ = r.server.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(r.fetched))), r.failed
}

// Env sends git here for the host's HTTPS and SSH addresses. It adds to the settings that getenv has already.
func (r *Relay) Env(getenv func(string) string) (env []string) {
	settings := []setting{{"http." + r.address + ".proxy", ""}, {"http." + r.address + ".extraHeader", passHeader + ": " + r.secret}}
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

var fetchPath = regexp.MustCompile(`^/(\w[\w-]*/\.?[\w-][\w.-]*?)(?:\.git)?/(info/refs|git-upload-pack)$`)

func (r *Relay) serve(w http.ResponseWriter, request *http.Request) {
	if subtle.ConstantTimeCompare([]byte(request.Header.Get(passHeader)), []byte(r.secret)) != 1 {
		http.NotFound(w, request)
		return
	}
	found := fetchPath.FindStringSubmatch(request.URL.Path)
	if found == nil || found[2] == "info/refs" && request.URL.RawQuery != "service=git-upload-pack" {
		r.refuse(w, "plangate passes on only fetches")
		return
	}
	repo := found[1]
	token, noToken := r.token(request.Context(), repo)
	proxy := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL = r.host.URL.ResolveReference(&url.URL{Path: "/" + repo + ".git/" + found[2], RawQuery: request.URL.RawQuery})
			p.Out.Host = ""
			p.Out.Header.Del(passHeader)
			if token != "" { // without one, a public repository can still be had
				p.Out.SetBasicAuth("x-access-token", token)
			}
		},
		ModifyResponse: func(response *http.Response) error {
			switch {
			case response.StatusCode == http.StatusOK:
				r.mu.Lock()
				defer r.mu.Unlock()
				r.fetched = append(r.fetched, strings.ToLower(repo))
				return nil
			case errors.Is(noToken, ErrWithheld):
				return noToken
			default:
				return fmt.Errorf(`%s: check the address, and that its token or App has "Contents: read" there`, strings.ToLower(response.Status))
			}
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
	r.mu.Lock()
	r.failed = true
	r.mu.Unlock()
	http.Error(w, why, http.StatusForbidden)
}

// token asks once for each repository.
func (r *Relay) token(ctx context.Context, repo string) (string, error) {
	r.mu.Lock()
	if r.tokens[repo] == nil {
		r.tokens[repo] = sync.OnceValues(func() (string, error) { return r.host.Token(ctx, repo) })
	}
	ask := r.tokens[repo]
	r.mu.Unlock()
	return ask()
}
