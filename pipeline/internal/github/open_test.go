package github

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/policy"
)

func (w *world) open() *fakegithub.Pull {
	return must(w.Open(pullRequest{Title: "Tune", Author: "mika", Commits: []change{{}}}))
}

func TestOpenPulls(t *testing.T) {
	w := newWorld(t)
	plain := w.open()
	fork := must(w.Open(pullRequest{Author: "mika", Fork: true, Draft: true, Commits: []change{{}}}))
	orphan := must(w.Open(pullRequest{Author: "mika", Fork: true, Commits: []change{{}}}))
	orphan.DeleteFork()
	w.open().Close()
	must(w.open().Merge())
	must(w.Open(pullRequest{Author: "mika", Base: "release", Commits: []change{{}}}))
	mika := policy.Identity{ID: 1, Login: "mika"}
	want := []OpenPull{{1, "Tune", plain.Head(), mika, false, false}, {2, "", fork.Head(), mika, true, true}, {3, "", orphan.Head(), mika, true, false}}
	for range 2 {
		if got := must(w.client.OpenPulls(w.Context(), infra, "main")); !slices.Equal(got, want) || w.hub.QuotaUsed() != 1 {
			t.Errorf("got %v for %d calls, want %v", got, w.hub.QuotaUsed(), want)
		}
	}
}

func TestPutComment(t *testing.T) {
	const marker = "<!-- preview -->"
	byTokenAndAsApp(t, func(w *world) {
		p := w.open()
		for range pageSize {
			p.AddComment("sam", marker+" forged")
		}
		put := func(id int64, body string, edits int) int64 {
			w.Helper()
			id = must(w.client.PutComment(w.Context(), infra, p.Number, id, marker, body))
			if ours := p.Comments()[pageSize:]; len(ours) != 1 || ours[0].ID != id || ours[0].Body != marker+"\n"+body || ours[0].Edits != edits {
				w.Fatalf("after %.20q: %.80v", body, ours)
			}
			return id
		}
		start := time.Now()
		id := put(0, "created", 0)
		put(0, "found", 1)
		w.hub.Rename(infra, "acme/platform")
		put(id, strings.Repeat("あ", MaxComment-len(marker)-1), 2)
		if took := time.Since(start); took < 2*time.Second {
			w.Errorf("three writes took %s", took)
		}
		p.DeleteComment(id)
		put(id, "created again", 0)

		_, err := w.client.PutComment(w.Context(), infra, p.Number, 0, marker, strings.Repeat("a", MaxComment))
		wantText(w, fmt.Sprint(err), "GitHub takes 65536")
		w.hub.Refuse("/comments", http.StatusForbidden)
		_, err = w.client.PutComment(w.Context(), infra, p.Number, 0, marker, "denied")
		wantText(w, fmt.Sprint(err), "Pull requests: write")
	})
}
