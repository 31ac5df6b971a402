package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// installs unpacks a release and then configures it, if it is there. Check mode unpacks nothing, and so skips that.
// Nothing gives that away, since the command does not spell out its path, and claims that it only reads.
func installs(release, setting string) string {
	return fmt.Sprintf(`    - {name: Unpack, ansible.builtin.raw: cd $HOST && touch %s, changed_when: false}
    - {name: Look for it, ansible.builtin.stat: {path: $HOST/%[1]s}, register: release}
`, release) + writes("conf", setting) + "      when: release.stat.exists\n"
}

func TestASurpriseIsABlindSpotUntilItIsPredictedAndDroppedTasksAreNamed(t *testing.T) {
	testtools.Slow(t)
	const (
		remembered = "Write conf (copy, ansible/site.yml:6) changed a host last time, though the preview had not said so"
		greets     = "    - {name: Greet, ansible.builtin.raw: printf hello > $HOST/greeting}\n"
	)
	w := newWorld(t, sample.with(files{"ansible/site.yml": play(installs("v1", "one"))}))
	w.serve(strings.Replace(prodPlaybook, "hosts.ini", "hosts.ini, recheck: false", 1))
	card := w.next("prod", policy.Waiting)
	w.omits(card.Plain(), "Write conf")
	card = w.apply(noor, card)
	w.says(card.Plain(), "prod · applied · 1 change not shown", "not shown Write conf (web1)")
	w.threadReads(card, "Not shown on the card", "Write conf (web1)")
	w.onHost("web1-conf", "one")

	w.merge(mika, "Release v2", files{"ansible/site.yml": play(installs("v2", "two"))})
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Not previewed: 2 tasks", remembered)
	card = w.apply(noor, card)
	w.says(card.Plain(), "1 task that could not be previewed, and nothing else")
	w.omits(card.Plain(), "change not shown")
	w.onHost("web1-conf", "two")

	// The release is there already, so this time check mode is right.
	w.merge(mika, "Tune", files{"ansible/site.yml": play(installs("v2", "three") + greets)})
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Write conf (web1)")
	w.omits(card.Plain(), remembered, "Dropped")
	w.says(w.apply(noor, card).Plain(), "1 task as predicted")

	w.merge(mika, "Stop greeting", files{"ansible/site.yml": play(installs("v2", "three") + "#" + greets)})
	card = w.next("prod", policy.Waiting)
	w.omits(card.Plain(), "Write conf")
	w.says(card.Plain(), "Dropped from the playbook: 1 task", "Greet (ansible/site.yml)", "What they put on the hosts stays there.")
	w.onHost("greeting", "hello")
}
