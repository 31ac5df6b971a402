package git

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
)

// Read returns an entry's exact bytes: a file's content or a link's target.
func (t *Tree) Read(e Entry) ([]byte, error) {
	var content bytes.Buffer
	err := t.Copy(&content, e)
	return content.Bytes(), err
}

// Copy streams an entry's exact bytes to w, which must not read from the tree.
func (t *Tree) Copy(w io.Writer, e Entry) (err error) {
	if file, isLarge := t.large[e.Path]; isLarge {
		return copyFile(w, file)
	}
	if holder := t.holder(e.Path).tree; holder != t {
		return holder.Copy(w, e)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.blobs == nil {
		if t.blobs, err = t.mirror.startBlobReader(); err != nil {
			return err
		}
	}
	err = t.blobs.copy(w, e)
	if err != nil || t.closed { // after an error, the stream is out of step
		t.stopBlobReader()
	}
	if err != nil {
		return fmt.Errorf("cannot copy %q out of Git: %w", e.Path, err)
	}
	return nil
}

// Close ends the process that serves reads. Whoever still shares the tree can go on reading, more slowly.
func (t *Tree) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	for _, g := range t.grafts {
		_ = g.tree.Close() // it was only read
	}
	t.stopBlobReader()
	return nil
}

func (t *Tree) stopBlobReader() {
	if t.blobs != nil {
		t.blobs.stop()
		t.blobs = nil
	}
}

// blobReader is a running git cat-file --batch.
type blobReader struct {
	requests io.Writer
	replies  *bufio.Reader
	stop     func()
}

func (m *Mirror) startBlobReader() (*blobReader, error) {
	c := m.command(context.Background(), isolated, "cat-file", "--batch")
	requests, err := c.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := c.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := c.Start(); err != nil {
		return nil, c.explain(err)
	}
	stop := func() {
		requests.Close()
		replies.Close()
		_ = c.Wait() // every read has had its own verdict
	}
	return &blobReader{requests: requests, replies: bufio.NewReaderSize(replies, 64<<10), stop: stop}, nil
}

func (r *blobReader) copy(w io.Writer, e Entry) error {
	if _, err := fmt.Fprintln(r.requests, e.ID); err != nil {
		return err
	}
	header, err := r.replies.ReadString('\n')
	if err != nil {
		return fmt.Errorf("git cat-file ended: %w", err)
	}
	if header != fmt.Sprintf("%s blob %d\n", e.ID, e.Size) {
		return fmt.Errorf("git cat-file answered %q", strings.TrimSpace(header))
	}
	if _, err := io.CopyN(w, r.replies, e.Size); err != nil {
		return err
	}
	_, err = r.replies.Discard(len("\n"))
	return err
}
