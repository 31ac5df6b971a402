package policy

import (
	"fmt"
	"slices"
	"strings"
)

func unique(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// sentence joins the first few words of a list, and counts the rest.
func sentence(words []string, conjunction string) string {
	const most = 6
	if len(words) > most {
		words = append(slices.Clone(words[:most-1]), count(len(words)-most+1, "other"))
	}
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

func filter[T any](all []T, wanted func(T) bool) []T {
	var kept []T
	for _, item := range all {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Short abbreviates a commit id.
func Short(sha string) string { return sha[:min(len(sha), 7)] }
