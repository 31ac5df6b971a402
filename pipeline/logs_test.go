package pipeline

import (
	"io"
	"strings"
	"testing"
)

func TestALongLogLosesOnlyItsMiddle(t *testing.T) {
	for text, want := range map[string]string{
		"start end": "start end",
		"start " + strings.Repeat("x", 1000) + " end": "start \n[plangate: the log is over its limit, so 1000 bytes are left out here]\n end",
	} {
		var kept strings.Builder
		e := &ends{to: &kept, head: 6, tail: 4}
		if _, err := io.CopyBuffer(e, struct{ io.Reader }{strings.NewReader(text)}, make([]byte, 7)); err != nil || e.Close() != nil {
			t.Fatal(err)
		}
		if kept.String() != want || cap(e.last) > 64 {
			t.Errorf("kept %q in %d bytes, want %q", kept.String(), cap(e.last), want)
		}
	}
}
