package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func TestSeveralPlaybooksRunInOrderAndAreAllWatched(t *testing.T) {
	testtools.Slow(t)
	notes := func(word string) string {
		return play(fmt.Sprintf("    - {name: Note %s, ansible.builtin.raw: printf %[1]s >> $HOST/order}\n", word) + writes(word, word))
	}
	w := newWorld(t, sample.with(files{"ansible/base.yml": notes("base"), "apps/shop.yml": notes("shop")}))
	w.serve(strings.Replace(prodPlaybook, "hosts.ini", "hosts.ini, playbook: [base.yml, ../apps/shop.yml], recheck: false", 1))
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Write base", "Write shop")
	w.omits(card.Plain(), "Write motd")
	w.omits(w.apply(noor, card).Plain(), "change not shown")
	w.onHost("order", "baseshop")

	w.merge(mika, "Break the shop", files{"apps/shop.yml": play("    - {name: Typo, ansible.builtin.no_such_module: {}}\n")})
	w.says(w.next("prod", policy.Failed).Plain(), "The playbook cannot be loaded", "no_such_module")

	w.merge(mika, "Fail early", files{
		"ansible/base.yml": play("    - {name: Fail, ansible.builtin.raw: 'false'}\n"), "apps/shop.yml": notes("late"),
	})
	card = w.next("prod", policy.Waiting)
	w.click(noor, card, "Approve")
	w.becomes(card, policy.Failed)
	w.onHost("order", "baseshop")

	w.merge(mika, "Peek", files{"apps/shop.yml": play("    - {name: Peek, ansible.builtin.raw: touch $HOST/peeked, check_mode: false}\n")})
	w.says(w.next("prod", policy.Held).Plain(), "apps/shop.yml")
}
