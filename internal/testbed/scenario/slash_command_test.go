package scenario

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// homeOf opens someone's Home tab, and returns it once it says all these things.
func (w *world) homeOf(who string, phrases ...string) (text string) {
	w.t.Helper()
	w.must(w.Slack.OpenHome(w.patient(), stage.SlackID(who)))
	err := w.Slack.Wait(w.patient(), func() bool {
		view, _ := w.Slack.Home(stage.SlackID(who))
		text = view.Plain()
		return hasAll(text, phrases)
	})
	if err != nil {
		w.t.Fatalf("want all of %q in the Home tab of %s:\n%s", phrases, who, text)
	}
	return text
}

func TestTheSlashCommandAndTheHomeTab(t *testing.T) {
	for _, mode := range []string{"socket", "http"} {
		t.Run(mode, func(t *testing.T) {
			// Noor approves, Sam is an admin, Mika will be an author, and Lee will be none of these.
			w := newWorld(t, sample)
			w.Slack.UpdateUser(fakeslack.User{ID: stage.SlackID("guest"), Name: "guest", Guest: true})
			w.Slack.UpdateUser(fakeslack.User{ID: stage.SlackID("stranger"), Name: "stranger"})
			w.serveWith(stage.Settings{Slack: "mode: " + mode, Environments: "  prod: {approvers: [noor], terraform: {dir: terraform}}\n"})
			card := w.next("prod", policy.Waiting)
			w.says(w.slash(noor, "drift prod"), "Nothing has been applied to prod yet")
			w.apply(noor, card)
			settled := policy.Short(w.prodAsStored().Settled.Commit)
			w.merge(mika, "Upgrade", files{"terraform/main.tf": resource("app", "v2")})
			card = w.next("prod", policy.Waiting)

			w.homeOf(noor, "Waiting for you", "prod · waiting for approval", "Upgrade", "settled at "+settled, "1 unapplied", "drift not checked")
			w.homeOf(mika, "Nothing.", "settled at "+settled)
			w.omits(w.homeOf("guest", "Guests cannot"), "prod")
			w.says(w.slash("stranger", "status"), "settled at "+settled, "1 unapplied", "waiting for approval: run 2")
			w.says(w.slash(lee, "history prod"), "run 1", "applied, approved by noor", "run 2", "Upgrade")
			commandsAreRefused(w)
			commandsAreObeyed(w, card)

			w.Slack.RemoveBot(stage.DriftChannel)
			for text, answer := range map[string]string{"status": "settled at", "unfreeze prod": "prod is not frozen"} {
				w.says(w.answer(sam, func() { w.must(w.Slack.Command(w.patient(), stage.SlackID(sam), stage.DriftChannel, text)) }), answer)
			}
		})
	}
}

func commandsAreRefused(w *world) {
	for _, c := range []struct{ who, text, answer string }{
		{lee, "", "/plangate freeze ENV REASON"},
		{lee, "help", "/plangate clear ENV"},
		{noor, "stauts", "Did you mean /plangate status?"},
		{noor, "plan prdo", "Did you mean /plangate plan prod?"},
		{noor, "drift", "Write it as /plangate drift ENV"},
		{noor, "freeze prod", "Give a reason"},
		{lee, "plan prod", "Ask noor or sam"},
		{lee, "drift prod", "Ask noor or sam"},
		{lee, "freeze prod because", "Ask noor or sam"},
		{noor, "unfreeze prod", "Only admins may unfreeze"},
		{noor, "clear prod", "Only admins may clear"},
		{sam, "clear prod", "no interrupted apply"},
		{"stranger", "plan prod", "I don't know who you are"},
	} {
		w.says(w.slash(c.who, c.text), c.answer)
	}
	for _, text := range []string{"status", "history prod", "plan", "plan prdo", "freeze prod because"} {
		answer := w.slash("guest", text)
		w.says(answer, "Guests cannot")
		w.omits(answer, "prod")
	}
	if env := w.prodAsStored(); env.LastRun != 2 || env.Freeze != nil || env.Drift.Pending || w.driftChecks() > 0 {
		w.t.Fatalf("a refused command changed something: %+v", env)
	}
}

func commandsAreObeyed(w *world, open stage.Card) {
	w.says(w.slash(mika, "Freeze `Prod` <!channel> R&D day"), "prod is frozen")
	if notice := w.posted(stage.Channel, "Frozen by mika", "<!channel> R&D day", "Nothing more"); len(notice.Pings()) > 0 {
		w.t.Errorf("the reason pinged %q", notice.Pings())
	}
	w.says(w.slash(noor, "freeze prod again"), "frozen already")
	w.homeOf(noor, "Nothing.", "Frozen by mika")
	w.says(w.slash(sam, "unfreeze prod"), "prod is unfrozen")

	w.slash(sam, "drift prod")
	w.must(w.Slack.Wait(w.patient(), func() bool {
		return hasAll(wordsOf(w.Slack.Ephemerals(stage.SlackID(sam))), []string{"Checking prod for drift", "prod: the check found no drift."})
	}))

	// As if the bot had died during the first apply.
	w.must(w.Server.Pipeline().Store.Update(w.patient(), func(tx *storage.Tx) error {
		env, err := tx.Environment(w.patient(), "prod")
		if err != nil {
			return err
		}
		env.LockedByRun = 1
		return tx.SaveEnvironment(w.patient(), env)
	}))
	w.says(w.slash(mika, "plan prod"), "/plangate clear prod")
	w.says(w.slash(sam, "clear prod"), "prod is cleared")
	w.posted(stage.Channel, "sam looked at the state")

	w.says(w.slash(mika, "plan prod"), "Planning prod")
	w.becomes(open, policy.Superseded)
	w.apply(noor, w.next("prod", policy.Waiting))
	w.inState("prod", "app", "v2")
}

func TestURLVerification(t *testing.T) {
	w := newWorld(t, files{"terraform/backend.tf": backend("prod")})
	w.serveWith(stage.Settings{Slack: "mode: http", Environments: prodTerraform})
	const body = `{"type": "url_verification", "token": "unused", "challenge": "say-this-back"}`
	send := func(secret string) string {
		request, err := http.NewRequestWithContext(w.patient(), http.MethodPost, w.Server.URL()+"/slack/events", strings.NewReader(body))
		w.must(err)
		stamp := fmt.Sprint(time.Now().Unix())
		request.Header.Set("X-Slack-Request-Timestamp", stamp)
		request.Header.Set("X-Slack-Signature", "v0="+hmacOf(secret, "v0:"+stamp+":"+body))
		response, err := http.DefaultClient.Do(request)
		w.must(err)
		reply, err := io.ReadAll(response.Body)
		w.must(err)
		w.must(response.Body.Close())
		return response.Status + " " + string(reply)
	}
	w.says(send(fakeslack.SigningSecret), `200 OK {"challenge":"say-this-back"}`)
	refusal := send("another app's secret")
	w.says(refusal, "401")
	w.omits(refusal, "say-this-back")
}
