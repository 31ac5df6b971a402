package ansible

import (
	"errors"
	"slices"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func fleet(t *testing.T) fixture {
	return newFixture(t, map[string]string{
		"inventory.ini": oneHost + "web2" + local + "web3" + local + "[db]\ndb1" + local,
		"site.yml": onWeb + `    - {name: Listed, command: "true", tags: [listed]}
    - {name: Rare, command: "true", tags: [never, rare]}
    - include_tasks: more.yml
`,
		"more.yml":  "- block: [{name: Inner, command: 'true', tags: inner}]\n",
		"other.yml": "- {hosts: db, tags: other, tasks: []}\n",
	})
}

func TestEachPatternAndTagHasToMatch(t *testing.T) {
	testtools.Slow(t)
	t.Parallel()
	f := fleet(t)
	must(t, f.Match(t.Context(), policy.Request{Limit: []string{"web*:!web2", "web[0]"}, Tags: []string{"rare", "all"}, SkipTags: []string{"listed", "inner"}}))
	for why, q := range map[string]policy.Request{
		"--limit=nope matches nothing":  {Limit: []string{"nope"}},
		"--limit=x* matches nothing":    {Limit: []string{"web1", "x*"}},
		"--limit=!wbe2 matches nothing": {Limit: []string{"web:!wbe2"}},
		"none of the playbook's hosts":  {Limit: []string{"db1"}},
		"The tag other matches no task": {Tags: []string{"listed", "other"}},
		"The tag inenr matches no task": {SkipTags: []string{"inenr"}},
	} {
		mismatch, _ := errors.AsType[NoMatchError](f.Match(t.Context(), q))
		wantText(t, string(mismatch), why)
	}
}

func TestARequestNeverWidensThePlaybooksOwnArguments(t *testing.T) {
	testtools.Long(t)
	t.Parallel()
	f := fleet(t)
	f.Args = append(f.Args, "-l", "web1,web2", "--tags=listed")
	for _, q := range []policy.Request{{Limit: []string{"web3"}}, {Tags: []string{"rare"}}} {
		if _, err := f.Narrow(t.Context(), q); !errors.As(err, new(NoMatchError)) {
			t.Errorf("%s: got %v", q, err)
		}
	}
	var err error
	f.Playbook, err = f.Narrow(t.Context(), policy.Request{Limit: []string{"web2", "web3"}})
	must(t, err)
	if hosts := f.preview(t).Hosts; !slices.Equal(hosts, []string{"web2"}) {
		t.Errorf("it reached %q", hosts)
	}
}
