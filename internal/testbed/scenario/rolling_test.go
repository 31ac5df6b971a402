package scenario

import (
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/plangate/plangate/policy"
)

const rolling = `  "{stage}": {approvers: [noor, sam], terraform: {dir: "envs/{stage}"}, env: {SIZE: small}}`

func slowRoot(stage string) files {
	return files{"envs/" + stage + "/main.tf": backend(stage) + runsShell("queue", waitAtTheBarrier)}
}

func TestAChangeOfConfigurationRollsThroughTheNodes(t *testing.T) {
	c := newCluster(newWorld(t, slowRoot("prod")), rolling)
	old := c.node(map[string]string{"LOGNAME": "old"}, "serve")
	prod := c.next("prod", policy.Waiting)
	barrier := c.raiseBarrier()
	c.click(noor, prod, "Approve")
	barrier.reached()

	// Noor is removed, and a setting changes that supersedes runs.
	before := c.readIfThere(c.ConfigFile())
	after := strings.NewReplacer("[noor, sam]", "[sam]", "small", "large").Replace(before)
	c.must(os.WriteFile(c.ConfigFile(), []byte(after), 0o600))
	c.node(map[string]string{"LOGNAME": "new"}, "serve")
	c.logged(1, "standing by")
	barrier.lift()
	c.becomes(prod, policy.Applied) // the old node has finished what it began
	c.next("prod", policy.Unneeded)

	// Nor does a restart with the old file put that back.
	c.must(old.signal(syscall.SIGTERM))
	c.must(os.WriteFile(c.ConfigFile(), []byte(before), 0o600))
	old = c.node(map[string]string{"LOGNAME": "old"}, "serve")
	c.merge(mika, "Add stg", files{"envs/stg/main.tf": backend("stg") + resource("app", "v1")})
	stg := c.next("stg", policy.Waiting)
	for range 4 { // whichever node Slack picks
		c.refused(noor, stg, "Approve", "not an approver")
	}
	_, readiness := c.get(c.urlOf(old) + "/readyz")
	c.says(readiness, "stalled: standing_by")
	c.ran("stg", "new plan")

	c.must(os.WriteFile(c.ConfigFile(), []byte(after), 0o600))
	c.hangUp(old, "reloaded")
	c.logged(1, "no longer standing by")
	c.apply(sam, stg)
	c.inState("stg", "app", "v1")
	if runs := c.finds(`SELECT count(*) FROM runs`); runs != "3" {
		t.Errorf("there are %s runs, want two of prod and one of stg", runs)
	}
}

func TestANodeStopsForANewerVersion(t *testing.T) {
	c := newCluster(newWorld(t, slowRoot("prod")), rolling)
	old := c.node(nil, "serve")
	c.next("prod", policy.Waiting)

	// This is what a version with one more field leaves when it takes over.
	var format struct {
		Schema int      `json:"schema"`
		Fields []string `json:"fields"`
	}
	c.must(json.Unmarshal([]byte(c.finds(`SELECT value FROM facts WHERE name = 'format'`)), &format))
	format.Fields = append(format.Fields, "run.novelty")
	newer, err := json.Marshal(format)
	c.must(err)
	c.finds(`UPDATE facts SET value = $1 WHERE name = 'format' RETURNING name`, string(newer))
	c.finds(`UPDATE facts SET value = jsonb_set(value::jsonb, '{format}', '"newer"')::text WHERE name = 'in_force' RETURNING name`)
	c.refusesToStart(old, "a newer plangate has taken over")
	c.refusesToStart(c.launch(c.command(nil, "serve")), "would lose run.novelty")
}
