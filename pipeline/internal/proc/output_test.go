package proc

import (
	"os"
	"testing"
)

func TestAnExcerptKeepsWholeLinesFromBothEnds(t *testing.T) {
	t.Parallel()
	for offset, want := range map[int64]string{
		7:       "first\nab\nlast\n",
		1 << 30: "first\n(the middle of this output is left out)\nlast\n",
	} {
		file, err := os.CreateTemp(t.TempDir(), "output")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		for at, text := range map[int64]string{0: "first\na", offset: "b\nlast\n"} {
			if _, err := file.WriteAt([]byte(text), at); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := Excerpt(file); got != want || err != nil {
			t.Errorf("got %.80q and %v, want %q", got, err, want)
		}
	}
}
