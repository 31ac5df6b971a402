package git

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Pointer is what a commit holds in place of a file in Git LFS.
type Pointer struct {
	OID  string `json:"oid"`
	Size int64  `json:"size"`
}

const (
	shortestPointer = 120
	longestPointer  = 1024
	lfsMediaType    = "application/vnd.git-lfs+json"
)

var pointerText = regexp.MustCompile(`^version https://git-lfs\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d{1,18})\s*$`)

// Pointer returns the pointer that an entry is, or nil.
func (t *Tree) Pointer(e Entry) (*Pointer, error) {
	if e.Kind == Symlink || e.Size < shortestPointer || e.Size > longestPointer {
		return nil, nil
	}
	content, err := t.Read(e)
	found := pointerText.FindSubmatch(content)
	if err != nil || found == nil {
		return nil, err
	}
	size, err := strconv.ParseInt(string(found[2]), 10, 64)
	return &Pointer{OID: string(found[1]), Size: size}, err
}

// Substitute makes a file on disk the content of a pointer's entry. Nobody may be using the tree.
func (t *Tree) Substitute(e Entry, p Pointer, file string) {
	if len(t.large) == 0 { // the listing is shared
		t.entries = slices.Clone(t.entries)
	}
	i, _ := t.search(e.Path)
	t.entries[i].Size = p.Size
	t.large[e.Path] = file
}

func copyFile(w io.Writer, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, file)
	return errors.Join(err, file.Close())
}

// Download gets the content from the LFS server of the repository at an HTTP address, and makes file only if it matches.
func (p Pointer) Download(ctx context.Context, address, token, file string) error {
	link, err := p.locate(ctx, newRemote(address, token))
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link.Href, nil)
	if err != nil {
		return errors.New("the LFS server gave no usable address for it")
	}
	for name, value := range link.Header {
		request.Header.Set(name, value)
	}
	body, err := send(request)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }() // it was only read
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(file), "partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }() // gone once it is whole
	sum := sha256.New()
	size, err := io.Copy(io.MultiWriter(partial, sum), io.LimitReader(body, p.Size+1))
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if size != p.Size || hex.EncodeToString(sum.Sum(nil)) != p.OID {
		return errors.New("the LFS server sent other content than the commit names")
	}
	return os.Rename(partial.Name(), file)
}

type lfsLink struct {
	Href   string
	Header map[string]string
}

// locate asks the batch API. Only this request carries our credentials.
func (p Pointer) locate(ctx context.Context, from remote) (lfsLink, error) {
	endpoint := strings.TrimSuffix(strings.TrimSuffix(from.url, "/"), ".git") + ".git/info/lfs/objects/batch"
	question := fmt.Appendf(nil, `{"operation":"download","transfers":["basic"],"objects":[{"oid":%q,"size":%d}]}`, p.OID, p.Size)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(question))
	if err != nil || request.URL.Scheme != "https" && request.URL.Scheme != "http" {
		return lfsLink{}, fmt.Errorf("LFS files are fetched over HTTPS, and the repository is at %s", redact(from.url))
	}
	request.Header.Set("Accept", lfsMediaType)
	request.Header.Set("Content-Type", lfsMediaType)
	if from.origin != "" {
		request.SetBasicAuth(from.user, from.password)
	}
	body, err := send(request)
	if err != nil {
		return lfsLink{}, err
	}
	defer func() { _ = body.Close() }() // it was only read
	var answer struct {
		Objects []struct {
			Actions struct{ Download lfsLink }
			Error   struct{ Message string }
		}
	}
	if err := json.NewDecoder(io.LimitReader(body, 1<<20)).Decode(&answer); err != nil || len(answer.Objects) != 1 {
		return lfsLink{}, fmt.Errorf("%s did not answer as an LFS server", request.URL.Host)
	}
	object := answer.Objects[0]
	if object.Actions.Download.Href == "" {
		return lfsLink{}, fmt.Errorf("the LFS server does not offer it: %q", object.Error.Message)
	}
	return object.Actions.Download, nil
}

// lfsClient is stricter than the default, which takes credentials along to another port or a subdomain.
var lfsClient = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		next.Header.Del("Authorization")
	}
	if len(via) > 10 {
		return errors.New("too many redirects")
	}
	return nil
}}

// send names only the host in its errors, since the rest of a download's address is a credential.
func send(request *http.Request) (io.ReadCloser, error) {
	response, err := lfsClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", request.URL.Host, err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("%s answered %s", request.URL.Host, response.Status), response.Body.Close())
	}
	return response.Body, nil
}
