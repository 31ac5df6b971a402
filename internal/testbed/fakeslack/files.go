package fakeslack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

const maxSnippet = 1_000_000

type upload struct {
	File
	length    int
	completed bool
}

type wireFile struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

func (s *Server) getUploadURL(args url.Values) (any, error) {
	length, err := strconv.Atoi(args.Get("length"))
	switch {
	case args.Get("filename") == "":
		return nil, fault("invalid_arguments", "filename is missing")
	case err != nil || length < 1:
		return nil, fault("invalid_arguments", "length %q, must be at least 1", args.Get("length"))
	case args.Get("snippet_type") != "" && length > maxSnippet:
		return nil, fault("snippet_too_large", "%d bytes, at most %d", length, maxSnippet)
	}
	id := s.newID("F")
	s.uploads[id] = &upload{File: File{ID: id, Name: args.Get("filename")}, length: length}
	return struct {
		status
		URL string `json:"upload_url"`
		ID  string `json:"file_id"`
	}{success, s.url + "/upload/" + id, id}, nil
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	content, err := uploadedBytes(r)
	if r.Context().Err() != nil || errors.Is(err, io.ErrUnexpectedEOF) {
		return
	}
	s.change(func() {
		u := s.uploads[r.PathValue("file")]
		switch {
		case err != nil:
		case u == nil || u.completed:
			err = fmt.Errorf("no upload is open for %s", r.PathValue("file"))
		case len(content) != u.length:
			err = fmt.Errorf("%s has %d bytes, but %d were announced", u.Name, len(content), u.length)
		default:
			u.Content = string(content)
		}
		if err != nil {
			s.violate("upload: %v", err)
		}
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	fmt.Fprintf(w, "OK - %d", len(content))
}

func uploadedBytes(r *http.Request) ([]byte, error) {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return io.ReadAll(r.Body)
	}
	file, _, err := r.FormFile("file")
	if err != nil {
		return nil, err
	}
	defer io.Closer(file).Close()
	return io.ReadAll(file)
}

func (s *Server) completeUpload(args url.Values) (any, error) {
	var files []wireFile
	if json.Unmarshal([]byte(args.Get("files")), &files) != nil || len(files) != 1 {
		return nil, fault("invalid_arguments", "files must list one file")
	}
	u := s.uploads[files[0].ID]
	if u == nil || u.Content == "" || u.completed {
		return nil, fault("file_not_found", "%s was never uploaded, or is already complete", files[0].ID)
	}
	u.Title = cmp.Or(files[0].Title, u.Name)
	// Without a channel the file stays private.
	if id := cmp.Or(args.Get("channel_id"), args.Get("channels")); id != "" {
		if err := s.share(u.File, id, args); err != nil {
			return nil, err
		}
	}
	u.completed = true
	return struct {
		status
		Files []wireFile `json:"files"`
	}{success, []wireFile{{u.ID, u.Title}}}, nil
}

func (s *Server) share(file File, channelID string, args url.Values) error {
	c, err := s.writable(channelID)
	if err != nil {
		return err
	}
	var m Message
	if args.Has("initial_comment") || args.Has("blocks") {
		comment := url.Values{"text": args["initial_comment"], "blocks": args["blocks"]}
		m, err = s.compose(comment, maxPostedText)
		if err != nil {
			return err
		}
	}
	if err := s.place(&m, c, args.Get("thread_ts")); err != nil {
		return err
	}
	m.File = &file
	c.messages = append(c.messages, m)
	return nil
}
