package scenario

import (
	"bytes"
	"os"
	"testing"
)

// One use of text/template makes the linker keep every method of every library, which costs a third more memory.
func TestTheLinkerDropsUnusedMethods(t *testing.T) {
	t.Parallel()
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	program, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for method, used := range map[string]bool{"slack.(*Client).PostMessageContext": true, "slack.(*Client).AddStarContext": false} {
		if kept := bytes.Contains(program, []byte(method)); kept != used {
			t.Errorf("%s is in the binary: %t. To see why: go build -ldflags=-dumpdep ./cmd/plangate 2>&1 | grep ReflectMethod", method, kept)
		}
	}
}
