package github

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

var trailers = map[string][]policy.Identity{
	"Fix\n\nCo-authored-by: Sam Lee <sam@example.com>":                {{Name: "Sam Lee", Email: "sam@example.com"}},
	"* one\r\n\r\n  CO-AUTHORED-BY:佐藤<s@example.jp>\r\n* two":         {{Name: "佐藤", Email: "s@example.jp"}},
	"Co-authored-by: sam@example.com":                                 {{Email: "sam@example.com"}},
	"Co-authored-by: A <a@example.com>, B <b@example.com>":            {{Name: "A", Email: "a@example.com"}, {Name: "B", Email: "b@example.com"}},
	"Co-authored-by: Sam Lee":                                         {{Name: "Sam Lee"}},
	"Co-authored-by: @sam":                                            {{Name: "@sam", Login: "sam"}},
	"Co-authored-by: <sam@users.noreply.github.com>":                  {{Login: "sam", Email: "sam@users.noreply.github.com"}},
	"Co-authored-by: <9+fix[bot]@users.noreply.github.com>":           {{ID: 9, Login: "fix[bot]", Email: "9+fix[bot]@users.noreply.github.com"}},
	"Explain Co-authored-by: lines\nCo-authored-by:\nsam@example.com": nil,
}

func TestCoAuthors(t *testing.T) {
	t.Parallel()
	for message, want := range trailers {
		if got := coAuthors(message); !slices.Equal(got, want) {
			t.Errorf("coAuthors(%q) = %+v, want %+v", message, got, want)
		}
	}
}

func FuzzCoAuthors(f *testing.F) {
	for message := range trailers {
		f.Add(message)
	}
	f.Fuzz(hidesNoTrailer)
}

func TestMutatedTrailers(t *testing.T) {
	testtools.Long(t)
	t.Parallel()
	for message := range testtools.Mutants(100000, slices.Collect(maps.Keys(trailers))...) {
		hidesNoTrailer(t, message)
	}
}

func hidesNoTrailer(t *testing.T, message string) {
	found := coAuthors(message + "\nCo-authored-by: Last <last@example.com>")
	if !slices.Contains(found, policy.Identity{Name: "Last", Email: "last@example.com"}) {
		t.Fatalf("%q hid the trailer after it: %+v", message, found)
	}
	for _, who := range found {
		if who.Name+who.Email == "" || who.ID < 0 || strings.Contains(who.Name+who.Email, "\n") {
			t.Fatalf("found %+v in %q", who, message)
		}
	}
}

func TestEveryRealAddressOfAnAccountIsKept(t *testing.T) {
	t.Parallel()
	home := policy.Identity{ID: 1, Login: "mika", Email: "mika@example.org"}
	work := policy.Identity{ID: 1, Login: "mika", Email: "mika@example.com"}
	got := roster{{ID: 1, Login: "mika"}, {Login: "Mika", Email: "Mika@users.noreply.github.com"}, home, work, home}.identities()
	if !slices.Equal(got, []policy.Identity{home, work}) {
		t.Errorf("identities = %+v", got)
	}
}
