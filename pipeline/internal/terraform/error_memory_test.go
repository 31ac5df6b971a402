package terraform

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/pipeline/internal/proc"
)

func TestMemoryDoesNotGrowWithTheLogOfAFailure(t *testing.T) {
	testtools.FlatMemory(t, func(size int) func() {
		path, paragraph := filepath.Join(t.TempDir(), "log"), strings.Repeat("x", 998)+"\n\n"
		text := strings.Repeat("x", size/2) + "\n\nError: refused\n\n" + strings.Repeat(paragraph, size/2/len(paragraph))
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return func() {
			detail := diagnose("apply", &proc.ExitError{Code: 1}, path, 0).Detail
			if !strings.HasPrefix(detail, "Error: refused") || !strings.HasSuffix(detail, omission) || len(detail) > 2*maxDetail {
				t.Errorf("got %d bytes: %.80q", len(detail), detail)
			}
		}
	})
}
