package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const planFixtures = "../../policy/planjson/testdata/plans"

func runCheck(t *testing.T, stdin string, args ...string) (stdout string, status int) {
	t.Helper()
	var out strings.Builder
	root := rootCommand()
	root.SetArgs(append([]string{"check"}, args...))
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	status = execute(t.Context(), root)
	return out.String(), status
}

func readPlanFixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(planFixtures, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestCheckGivesTheExpectedVerdicts(t *testing.T) {
	t.Parallel()
	for _, row := range strings.Split(strings.TrimSpace(readPlanFixture(t, "expected.tsv")), "\n")[1:] {
		fields := strings.Split(row, "\t")
		file, verdict, deletes, forgets := fields[0], fields[1], fields[2], fields[3]
		out, status := runCheck(t, "", filepath.Join(planFixtures, file))

		lines := strings.Split(strings.TrimSpace(out), "\n")
		ending := map[string]string{"pass": "", "blocked": " (" + deletes + ")", "error": " ("}[verdict]
		if !strings.HasPrefix(lines[len(lines)-1], "policy: "+verdict+ending) ||
			status != map[string]int{"pass": 0, "blocked": 1, "error": 2}[verdict] ||
			strconv.Itoa(strings.Count("\n"+out, "\nBLOCK ")) != deletes ||
			strconv.Itoa(strings.Count(out, " actions=forget ")) != forgets {
			t.Errorf("want %s; got status %d and\n%s", row, status, out)
		}
		if strings.Contains(strings.ReplaceAll(out, "CANARY_key", ""), "CANARY") {
			t.Errorf("%s: a secret is shown:\n%s", file, out)
		}
	}
}

func TestCheckLines(t *testing.T) {
	t.Parallel()
	out, status := runCheck(t, `{"format_version":"1.2","planned_values":{},"complete":false,"resource_changes":[
		{"address":"a.same","change":{"actions":["no-op"]}},
		{"address":"a.new","change":{"actions":["create"]}},
		{"address":"a.found","change":{"actions":["no-op"],"importing":{"id":"x"}}},
		{"address":"a.here","previous_address":"a.there","change":{"actions":["no-op"]}},
		{"address":"a.kept","change":{"actions":["create","forget"]}},
		{"address":"a.bad","action_reason":"replace_because_tainted","change":{"actions":["delete","create"]}},
		{"address":"a.old","deposed":"00ff","change":{"actions":["delete"]}},
		{"address":"a.odd\npolicy: pass","change":{"actions":["melt"]}}],
		"output_changes":{"ip":{"actions":["delete"]}},"action_invocations":[{"address":"action.a.b"}]}`, "-")
	const want = `PASS a.new actions=create reason=none
PASS a.found actions=no-op reason=import
PASS a.here actions=no-op reason=moved
WARN a.kept actions=create,forget reason=none
BLOCK a.bad actions=delete,create reason=replace_because_tainted
BLOCK a.old actions=delete reason=deposed
BLOCK a.odd\npolicy: pass actions=melt reason=unknown_action
PASS output.ip actions=delete reason=none
WARN action.a.b actions=invoke reason=action_invocation
WARN plan actions=none reason=incomplete
policy: blocked (3)
`
	if out != want || status != 1 {
		t.Errorf("got status %d and\n%s", status, out)
	}
}

func TestCheckPrintsNoVerdictOfAPlanThatEndsBadly(t *testing.T) {
	t.Parallel()
	const start = `{"format_version":"1.2","planned_values":{},"resource_changes":[{"address":"a.new","change":{"actions":["create"]}}]`
	for _, end := range []string{"", `,"errored":true}`, "}{}"} {
		if out, status := runCheck(t, start+end); status != 2 || !strings.HasPrefix(out, "policy: error (") || strings.Count(out, "\n") != 1 {
			t.Errorf("%q: got status %d and\n%s", end, status, out)
		}
	}
}

func TestCheckReadsWhatPowerShellSaves(t *testing.T) {
	t.Parallel()
	plan := readPlanFixture(t, "tf--awkward-keys.json")
	want, _ := runCheck(t, plan)
	for _, saved := range []encoding.Encoding{
		unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		text, err := saved.NewEncoder().String(plan + "\r\n")
		if err != nil {
			t.Fatal(err)
		}
		if out, status := runCheck(t, text); out != want || status != 1 {
			t.Errorf("%v: got status %d and\n%s", saved, status, out)
		}
	}
}

func TestCheckWithoutAPlan(t *testing.T) {
	t.Parallel()
	for reason, args := range map[string][]string{
		"empty":              nil,
		"no such file":       {filepath.Join(t.TempDir(), "missing.json")},
		"is a directory":     {t.TempDir()},
		"one plan at a time": {"a.json", "b.json"},
	} {
		if out, status := runCheck(t, "", args...); status != 2 || !strings.HasPrefix(out, "policy: error (") || !strings.Contains(out, reason) {
			t.Errorf("%q: got status %d and %q, want %q", args, status, out, reason)
		}
	}
}
