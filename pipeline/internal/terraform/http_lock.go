package terraform

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

// WithHolder fills in who holds a lock of the http backend, and since when. The server says so with each refusal,
// and Terraform passes on only the ID. If the server cannot be asked, the lock is returned as it is.
func (r Root) WithHolder(ctx context.Context, lock LockInfo) LockInfo {
	backend, err := r.chosenBackend()
	if err != nil || backend.Type != "http" || lock.Who != "" {
		return lock
	}
	setting := func(key string) string {
		return cmp.Or(backend.Settings[key], r.Runner.Getenv("TF_HTTP_"+strings.ToUpper(key)))
	}
	own, _ := json.Marshal(struct{ ID, Who string }{rand.Text(), "plangate"}) // plain data
	send := func(ctx context.Context, verb string) (held LockInfo, granted bool) {
		method := cmp.Or(setting(verb+"_method"), strings.ToUpper(verb))
		request, err := http.NewRequestWithContext(ctx, method, setting(verb+"_address"), bytes.NewReader(own))
		if err != nil {
			return held, false
		}
		request.Header.Set("Content-Type", "application/json")
		if user := setting("username"); user != "" {
			request.SetBasicAuth(user, setting("password"))
		}
		response, err := r.send(request)
		if err != nil {
			return held, false
		}
		defer func() { _ = response.Body.Close() }()
		_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&held) // without an ID, it is not used
		return held, response.StatusCode == http.StatusOK
	}
	held, granted := send(ctx, "lock")
	if granted { // its holder has just let go
		send(context.WithoutCancel(ctx), "unlock")
	}
	if held.ID != lock.ID {
		return lock
	}
	held.Operation = operationName(held.Operation)
	return held
}
