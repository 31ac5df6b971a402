package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestAHalfFailedApplySaysWhatFinished(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	err := os.WriteFile(log, []byte(`a_b.half: Destruction complete after 0s
a_b.half: Creating...
a_b.half (local-exec): a_b.failed: Creation complete after 0s
a_b.first: Creation complete after 0s [id=1]
a_b.first (deposed object bc9b0f74): Destroying... [id=0]
a_b.first: Destruction complete after 0s
a_b.keyed["secret"]: Modifications complete after 0s [id=2]
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	plan := &policy.Plan{Changes: []policy.Change{
		{Address: "a_b.half", Actions: []string{"delete", "create"}},
		{Address: "a_b.failed", Actions: []string{"create"}},
		{Address: "a_b.first", Actions: []string{"create", "delete"}},
		{Address: `a_b.keyed["***6"]`, Actions: []string{"update"}},
		{Address: `a_b.keyed["***7"]`, Actions: []string{"update"}},
		{Address: "a_b.moved", PreviousAddress: "a_b.old", Actions: []string{"no-op"}},
	}}
	want := policy.Completion{
		Finished:   []string{"a_b.first", `a_b.keyed["***6"]`},
		Unfinished: []string{"a_b.half", "a_b.failed", `a_b.keyed["***7"]`},
		Destroyed:  []string{"a_b.half"},
	}
	if got := completion(log, plan, func(key string) string { return fmt.Sprint("***", len(key)) }); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
