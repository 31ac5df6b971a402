package page

import (
	"context"
	"embed"
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
)

// Event is something that a visitor can make happen, such as a merge.
type Event struct {
	Label, Help string
	// Do acts as the chosen user and says in a sentence what it did.
	Do func(ctx context.Context, userID string) (result string, err error)
}

// File is a file that the demo's tools wrote.
type File struct{ Path, Content string }

// Options says what the page shows. Users and Channels need an entry each, and
// their first ones are chosen at the start.
type Options struct {
	Slack    *fakeslack.Server
	Users    []fakeslack.User
	Channels []fakeslack.Channel
	Events   []Event
	// Commands and Home offer the field for /plangate and the Home tab. Set each only if the app answers it.
	Commands, Home bool
	// Disk returns what is on disk now. It is called at every refresh, and may be nil.
	Disk func() []File
}

//go:embed static
var static embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
	"img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

type page struct{ Options }

// Handler serves the page at the root of a loopback listener. The query
// parameters user, channel, thread and tab=home choose what it shows first.
func Handler(opts Options) http.Handler {
	p := page{opts}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, static, "static/index.html")
	})
	mux.Handle("GET /static/{file}", http.FileServerFS(static))
	mux.HandleFunc("GET /state", p.serveState)
	mux.Handle("POST /press", action(p.press))
	mux.Handle("POST /submit", action(p.submit))
	mux.Handle("POST /close", action(p.closeModal))
	mux.Handle("POST /command", action(p.command))
	mux.Handle("POST /home", action(p.openHome))
	mux.Handle("POST /event", action(p.event))
	return guard(http.NewCrossOriginProtection().Handler(mux))
}

// guard refuses other host names, through which a web site could reach the
// page by pointing its own name at loopback.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if addr, _ := netip.ParseAddr(host); host != "localhost" && !addr.IsLoopback() {
			http.Error(w, "The demo answers only at localhost or 127.0.0.1.", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func writeJSON(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // The browser may have gone.
}
