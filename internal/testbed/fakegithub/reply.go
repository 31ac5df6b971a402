package fakegithub

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
)

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(encode(body)) // The client may have gone.
}

func encode[T any](body T) []byte {
	data, err := json.Marshal(body)
	if err != nil {
		panic(err) // Bodies are plain data.
	}
	return data
}

func fail(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, struct {
		Message string `json:"message"`
	}{message})
}

func reply[T any](w http.ResponseWriter, r *http.Request, body T) {
	if !notModified(w, r, fmt.Sprintf(`W/"%x"`, sha256.Sum256(encode(body)))) {
		writeJSON(w, http.StatusOK, body)
	}
}

// notModified answers 304 if the client already has what etag names.
func notModified(w http.ResponseWriter, r *http.Request, etag string) bool {
	w.Header().Set("ETag", etag)
	if r.Header.Get("If-None-Match") != etag {
		return false
	}
	w.WriteHeader(http.StatusNotModified)
	return true
}

func pageSize(r *http.Request) int {
	if size, err := strconv.Atoi(r.FormValue("per_page")); err == nil && size > 0 {
		return min(size, 100)
	}
	return 30
}

// replyPage answers with one numbered page of items.
func replyPage[Item, JSON any](s *Server, w http.ResponseWriter, r *http.Request, items []Item, render func(Item) JSON) {
	page := []JSON{}
	for _, item := range pageOf(s, w, r, items) {
		page = append(page, render(item))
	}
	reply(w, r, page)
}

// pageOf returns the items of the page that was asked for, and links to the next.
func pageOf[Item any](s *Server, w http.ResponseWriter, r *http.Request, items []Item) []Item {
	number, err := strconv.Atoi(r.FormValue("page"))
	if err != nil || number < 1 {
		number = 1
	}
	start := min(min(number-1, len(items))*pageSize(r), len(items))
	end := min(start+pageSize(r), len(items))
	if end < len(items) {
		s.linkNext(w, r, "page", strconv.Itoa(number+1))
	}
	return items[start:end]
}

func (s *Server) linkNext(w http.ResponseWriter, r *http.Request, key, value string) {
	query := r.URL.Query()
	query.Set(key, value)
	w.Header().Set("Link", fmt.Sprintf(`<%s%s%s?%s>; rel="next"`, s.url, apiRoot, r.URL.EscapedPath(), query.Encode()))
}
