package mask

import (
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

func streamed(t *testing.T, m *Masker, text string, size int) string {
	t.Helper()
	var out strings.Builder
	w := m.Writer(&out)
	for piece := range slices.Chunk([]byte(text), size) {
		if _, err := w.Write(piece); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestMask(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name       string
		secrets    []string
		text, want string
	}{
		{"plain", []string{"hunter2"}, "a hunter2, hunter", "a ***, hunter"},
		{"too common", []string{"abc", " ab ", "true", "false", "null", "     "}, "abc ab     true false null", "abc ab     true false null"},
		{"trimmed", []string{" hunter2\n"}, "=hunter2\nnext", "=***\nnext"},
		{"overlapping", []string{"abcdef", "defghi", "cdef"}, "<abcdefghi>", "<***>"},
		{"overlapping itself", []string{"abab"}, "<ababab>", "<***>"},
		{"one starts another", []string{"secret", "secret-two"}, "secret-two secret-t", "*** ***-t"},
		{"line by line", []string{"line one\r\nline two\r\n"}, "+ line one\n+ line two\n", "+ ***\n+ ***\n"},
		{"short lines, indented", []string{"ab\ncd"}, "<ab\n    cd>", "<***>"},
		{"wrapped", []string{"correct horse battery"}, "is correct horse\nbattery.", "is ***."},
		{"cut by Terraform", []string{"hunter2", "first\nsecond"}, "Output:\nnter2. Output: cond. Output: hunter2 nter2", "***. ***. Output: *** nter2"},
		{"JSON", []string{"a\"b<é>\n"}, `a\"b<é>\n a\"b\u003cé\u003e a\"b<\u00e9> a\\\"b<é>`, "*** *** *** ***"},
		{"HCL", []string{`a${b}\c`}, `"a$${b}\\c"`, `"***"`},
		{"URL", []string{"p@ss w/rd"}, "p%40ss+w%2Frd p%40ss%20w%2Frd p%40ss%20w/rd", "*** *** ***"},
		{"base64", []string{"hunter2"}, "aHVudGVyMg== aHVudGVyMg", "*** ***"},
		{"password in a URL", []string{"postgres://bot:p%40ssword@db/state"}, "bot p@ssword p%40ssword db", "bot *** *** db"},
		{"password in a DSN", []string{"bot:hunter2@tcp(db)/state"}, "hunter2", "***"},
		{"password in pairs", []string{`host=db password='it\'s me'`, "Server=db;Pwd=two words;A=b"}, "it's me, two words", "***, ***"},
		{"member of a JSON string", []string{`{"password":"hunter2"}`}, `password = "hunter2"`, `password = "***"`},
		{"colours", []string{"hunter2"}, "\x1b[1;31mhun\x1b[0mter2\x1b]0;title\a!", "***!"},
		{"unfinished escape", []string{"hunter2"}, "\x1bhunter2\x1b]open\nnext", "***\nnext"},
		{"Slack tokens", nil, "xoxb-12-34-abCD, xapp-1-A0-ff.", "***, ***."},
		{"GitHub tokens", nil, "ghp_abcd1234 github_pat_11A_b2 ghs_12345_eyJhbGc.eyJp-x_y.c2ln@host", "*** *** ***@host"},
		{"age key", nil, "=AGE-SECRET-KEY-1QQPZ\n", "=***\n"},
		{"not tokens", nil, "starts with xoxb- and highs_and_lows", "starts with xoxb- and highs_and_lows"},
		{"token into a secret", []string{"cd:rest"}, "ghp_abcd:rest!", "***!"},
	} {
		m := New(test.secrets...)
		if got := m.String(test.text); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
		if got := streamed(t, m, test.text, 1); got != test.want {
			t.Errorf("%s, a byte at a time: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestSecretInsideBase64(t *testing.T) {
	t.Parallel()
	const secret = "a-long-enough-password"
	for _, user := range []string{"a:", "ab:", "abc:"} {
		got := New(secret).String(base64.StdEncoding.EncodeToString([]byte(user + secret + "!")))
		if !strings.Contains(got, "***") || len(got) > len("YWJjOm***QhAA==") {
			t.Errorf("after %q: got %q", user, got)
		}
	}
}

func TestWriterPassesLinesOnAtOnce(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	m := New("first line\nsecond line")
	w := m.Writer(&out)
	m.Add("hunter2")
	_, _ = io.WriteString(w, "a: Creating hunter2\nb: hunt")
	if want := "a: Creating ***\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestWriterHoldsLittleOfALongLine(t *testing.T) {
	testtools.Long(t)
	t.Parallel()
	m := New()
	for i := range 5000 {
		m.Add(fmt.Sprintf("secret-%04d", i))
	}
	filler := strings.Repeat("secret, or not? ", 10<<20/16)[3:] // the secret straddles two chunks
	var out strings.Builder
	w := m.Writer(&out)
	_, _ = io.WriteString(w, filler+"secret-4321 xoxb-"+strings.Repeat("9", 4*chunkSize)+"!\n")
	if out.String() != filler+"*** ***!\n" {
		t.Errorf("got %d bytes ending in %q", out.Len(), out.String()[max(0, out.Len()-40):])
	}
	if held := cap(w.(*writer).scanner.pending); held > 4*chunkSize {
		t.Errorf("its buffer grew to %d bytes", held)
	}
}

func TestAddWhileMasking(t *testing.T) {
	t.Parallel()
	m := New()
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			secret := fmt.Sprintf("secret-%02d", i)
			m.Add(secret)
			if got := m.String(secret); got != "***" {
				t.Errorf("got %q", got)
			}
		})
	}
	group.Wait()
}

// maskSeeds are a secret, another, and the text before and after the first, parted by bars.
var maskSeeds = []string{
	"hunter2|ter2 and more|hun| and more",
	"two\nlines|xoxb-1|\x1b[0mghs_|\n\n",
	`{"a":"bcde"}|x://u:p%41ss@h|pAss |xoxb-123`,
	"a key of words|password='it\\'s'|a key\n  of |words it's",
}

func hidesTheSecret(t *testing.T, input string, size uint8) {
	secret, rest, _ := strings.Cut(input, "|")
	other, rest, _ := strings.Cut(rest, "|")
	before, after, _ := strings.Cut(rest, "|")
	m, text := New(secret, other), before+secret+after
	got := m.String(text)
	if pieces := streamed(t, m, text, int(size)+1); pieces != got {
		t.Fatalf("%q: whole: %q; in pieces: %q", input, got, pieces)
	}
	if maskable(secret) && !strings.ContainsAny(secret, "*\x1b") && strings.Contains(got, secret) {
		t.Fatalf("%q: the secret shows in %q", input, got)
	}
}

func FuzzMask(f *testing.F) {
	for size, seed := range maskSeeds {
		f.Add(seed, uint8(size))
	}
	f.Fuzz(hidesTheSecret)
}

func TestMutatedSecrets(t *testing.T) {
	testtools.Long(t)
	t.Parallel()
	var count uint8
	for input := range testtools.Mutants(18000, maskSeeds...) {
		count++
		hidesTheSecret(t, input, count%8)
	}
}
