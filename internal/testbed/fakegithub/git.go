package fakegithub

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
)

type signature struct{ name, email string }

// commit mirrors a Git commit, with what only GitHub knows about it.
type commit struct {
	sha               string // empty until stored
	parents           []*commit
	message           string
	author, committer signature
	time              time.Time
	changes           []Change // against the first parent
	tree              string   // if set, the content, whatever the changes say
	verified          bool
	pulls             []*pull
	asked             int                  // requests for pulls
	runs              []*github.CheckRun   // newest first
	statuses          []*github.RepoStatus // the newest of each context
}

// id is the SHA, or the zeros that stand for no commit.
func (c *commit) id() string {
	if c == nil {
		return strings.Repeat("0", 40)
	}
	return c.sha
}

// contains reports whether other is c or an ancestor of it.
func (c *commit) contains(other *commit) bool {
	seen := map[*commit]bool{}
	for queue := []*commit{c}; len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next] {
			seen[next] = true
			queue = append(queue, next.parents...)
		}
	}
	return seen[other]
}

// gitEnv keeps the user's own Git settings out.
func gitEnv() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
}

func (s *Server) runGit(input []byte, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(s.git, args...)
	cmd.Env = gitEnv()
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}

// store writes the new commits that the refs lead to, and sets the refs. One fast-import does it all,
// so that a merge costs the same whatever its style and size.
func (repo *Repo) store(refs map[string]*commit) error {
	var stream importStream
	for ref, c := range refs {
		name := stream.add(ref, c)
		fmt.Fprintf(&stream.text, "reset %s\nfrom %s\n\n", ref, name)
	}
	out, err := repo.server.runGit(stream.text.Bytes(),
		"--git-dir", repo.dir, "-c", "core.fsync=none", "fast-import", "--quiet", "--force")
	if err != nil {
		return err
	}
	for i, sha := range strings.Fields(out) {
		stream.commits[i].sha = sha
		repo.commits[sha] = stream.commits[i]
	}
	return nil
}

// importStream is input for git fast-import, which answers with the SHA of each commit in order.
type importStream struct {
	text    bytes.Buffer
	commits []*commit // the one at index i has mark i+1
}

// add writes c after its ancestors, unless Git has it already, and returns how to refer to it.
func (s *importStream) add(ref string, c *commit) string {
	if c.sha != "" {
		return c.sha
	}
	if i := slices.Index(s.commits, c); i >= 0 {
		return fmt.Sprintf(":%d", i+1)
	}
	var parents string
	for i, parent := range c.parents {
		parents += []string{"from ", "merge "}[i] + s.add(ref, parent) + "\n"
	}
	s.commits = append(s.commits, c)
	mark := fmt.Sprintf(":%d", len(s.commits))
	fmt.Fprintf(&s.text, "commit %s\nmark %s\n", ref, mark)
	fmt.Fprintf(&s.text, "author %s <%s> %d +0000\n", c.author.name, c.author.email, c.time.Unix())
	fmt.Fprintf(&s.text, "committer %s <%s> %d +0000\n", c.committer.name, c.committer.email, c.time.Unix())
	s.data(c.message + "\n")
	s.text.WriteString(parents)
	for _, change := range c.changes {
		s.change(change)
	}
	if c.tree != "" {
		fmt.Fprintf(&s.text, "M 040000 %s \"\"\n", c.tree)
	}
	fmt.Fprintf(&s.text, "\nget-mark %s\n", mark)
	return mark
}

var pathEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (s *importStream) change(c Change) {
	for _, path := range c.Delete {
		fmt.Fprintf(&s.text, "D \"%s\"\n", pathEscaper.Replace(path))
	}
	for _, path := range slices.Sorted(maps.Keys(c.Write)) {
		mode := "100644"
		if strings.HasPrefix(c.Write[path], "#!") {
			mode = "100755"
		}
		s.file(mode, path, c.Write[path])
	}
	for _, path := range slices.Sorted(maps.Keys(c.Link)) {
		s.file("120000", path, c.Link[path])
	}
}

func (s *importStream) file(mode, path, content string) {
	fmt.Fprintf(&s.text, "M %s inline \"%s\"\n", mode, pathEscaper.Replace(path))
	s.data(content)
}

func (s *importStream) data(text string) { fmt.Fprintf(&s.text, "data %d\n%s\n", len(text), text) }

// serveGit serves fetches over smart HTTP, without holding the lock while Git runs.
func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	name, service, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), ".git/")
	repo := s.admitGit(w, r, name, service)
	if repo == nil {
		return
	}
	backend := cgi.Handler{
		Path: s.git,
		Args: []string{"-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true", "http-backend"},
		Root: "/" + name + ".git",
		Env:  append(gitEnv(), "GIT_PROJECT_ROOT="+repo.dir, "GIT_HTTP_EXPORT_ALL=1"),
	}
	backend.ServeHTTP(w, r)
}

// admitGit returns the repository that may be fetched, or answers the call itself.
func (s *Server) admitGit(w http.ResponseWriter, r *http.Request, name, service string) *Repo {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.Method+" "+r.URL.Path)
	user, token, _ := r.BasicAuth()
	g, valid := s.grantOf(token)
	repo := s.repos[strings.ToLower(name)]
	advertise := service == "info/refs" && r.URL.Query().Get("service") == "git-upload-pack"
	switch {
	case s.faults.down:
		http.Error(w, "Service Unavailable", http.StatusServiceUnavailable)
	case !advertise && service != "git-upload-pack":
		s.unknownCall(w, r)
	case user != "x-access-token" || !valid:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
	case repo == nil || !g.opens(repo):
		http.Error(w, "Repository not found.", http.StatusNotFound)
	default:
		return repo
	}
	return nil
}
