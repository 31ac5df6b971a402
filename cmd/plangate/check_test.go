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
		status, out, _ := runPlangate(t, "", "check", filepath.Join(planFixtures, file))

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

func TestCheckReadsWhatPowerShellSaves(t *testing.T) {
	t.Parallel()
	plan := readPlanFixture(t, "tf--awkward-keys.json")
	_, want, _ := runPlangate(t, plan, "check")
	for _, saved := range []encoding.Encoding{
		unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		text, err := saved.NewEncoder().String(plan + "\r\n")
		if err != nil {
			t.Fatal(err)
		}
		if status, out, _ := runPlangate(t, text, "check"); out != want || status != 1 {
			t.Errorf("%v: got status %d and\n%s", saved, status, out)
		}
	}
}
