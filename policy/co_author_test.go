package policy_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestTheRefusalSaysWhenSomeoneIsOnlyACoAuthor(t *testing.T) {
	g := newGate()
	first := merged("mika")
	first.Authors = append(first.Authors, policy.Identity{Login: "noor", CoAuthor: true}, policy.Identity{Login: "sam", CoAuthor: true})
	r := previewed(t, g, planOf("update"), first, merged("mika", "noor", "sam"))
	alone := previewed(t, g, planOf("update"), first)
	for _, test := range []struct {
		run       *policy.Run
		who       string
		explained bool
	}{{alone, "noor", true}, {alone, "mika", false}, {r, "noor", false}} {
		_, err := g.Permit(test.run, clickOn(test.run, test.who, policy.Approve))
		text := fmt.Sprint(err)
		if !strings.Contains(text, "You are an author") || strings.Contains(text, "your suggestion is accepted") != test.explained {
			t.Errorf("%s, with %d commits: %s", test.who, len(test.run.Range), text)
		}
	}
}

func TestARunFromBeforeCoAuthorsWereMarkedStillHolds(t *testing.T) {
	const stored = `{"name":"Sam","email":"sam@example.com"}`
	var sam policy.Identity
	must(t, json.Unmarshal([]byte(stored), &sam))
	if hashed, _ := json.Marshal(sam); string(hashed) != stored {
		t.Errorf("the digest would be of %s", hashed)
	}
	r := policy.Run{Range: []policy.Commit{{SHA: "a", Authors: []policy.Identity{sam}}}}
	sam.CoAuthor = true
	if _, missed := r.Misses([]policy.Commit{{SHA: "a", Authors: []policy.Identity{sam}}}); missed {
		t.Error("the mark was taken for another author")
	}
}
