package testtools

import (
	"iter"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// piece is a quoted string, a word, or any other character. Changing whole ones often leaves a text well-formed.
var piece = regexp.MustCompile(`(?s)"(?:[^"\\\n]|\\.)*"|\w+|.`)

var awkward = []string{"", "null", "[]", "{}", "[null]", `""`, "-1", "1e999", "true", "\n", "\r\n", " ", "\x00", "\xff", "\x1b[", "é", `\`}

// Mutants yields n texts, each a seed with a few random edits. They are the same on every run,
// which go test's own fuzzing cannot promise.
func Mutants(n int, seeds ...string) iter.Seq[string] {
	var texts [][]string
	for _, seed := range slices.Sorted(slices.Values(seeds)) {
		texts = append(texts, piece.FindAllString(seed, -1))
	}
	known := slices.Concat(texts...)
	return func(yield func(string) bool) {
		random := rand.New(rand.NewPCG(1, 2))
		for range n {
			text := slices.Clone(texts[random.IntN(len(texts))])
			for range 1 + random.IntN(3) {
				text = mutate(random, text, known)
			}
			if !yield(strings.Join(text, "")) {
				return
			}
		}
	}
}

func mutate(random *rand.Rand, text, known []string) []string {
	if len(text) == 0 {
		return []string{known[random.IntN(len(known))]}
	}
	from := random.IntN(len(text))
	to := min(from+1+random.IntN(8), len(text))
	switch random.IntN(8) {
	case 0:
		return slices.Delete(text, from, to)
	case 1:
		return slices.Insert(text, random.IntN(len(text)), slices.Clone(text[from:to])...)
	case 2:
		text[from] = text[from][:random.IntN(len(text[from])+1)] + string([]byte{byte(random.Uint32())})
	case 3, 4:
		text[from] = awkward[random.IntN(len(awkward))]
	default:
		text[from] = known[random.IntN(len(known))]
	}
	return text
}
