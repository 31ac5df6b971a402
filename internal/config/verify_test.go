package config

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestAVerifyCheckHasAFewTries(t *testing.T) {
	prod := mustLoad(t, clean+"    verify: [{name: health, run: [./health.sh]}]\n").Environments["prod"]
	want := VerifyCheck{Name: "health", Run: []string{"./health.sh"}, Tries: 3, Interval: Duration(10 * time.Second), Timeout: Duration(2 * time.Minute)}
	if !reflect.DeepEqual(prod.Verify, []VerifyCheck{want}) || !prod.Rules.Verify || prod.Rules.Remind != 4*time.Hour {
		t.Errorf("got %+v, with the rules %+v", prod.Verify, prod.Rules)
	}
}

func TestMistakesInVerifyChecks(t *testing.T) {
	for line, want := range map[string]string{
		"verify: [{run: [make]}]":                            "verify[0]: a check needs a name",
		"verify: [{name: health}]":                           "verify[0]: a check needs run",
		"verify: [{name: a, run: [a]}, {name: a, run: [b]}]": "verify[1]: a is listed twice",
		"verify: [{name: a, run: curl -f shop}]":             "verify[0].run: there is no shell",
		"verify: [{name: a, run: [a], tries: 0}]":            "verify[0].tries: this must be 1 or more",
		"verify: [{name: a, run: [a], timeout: 0}]":          "verify[0].timeout: this must be longer than 0",
		"soak: 2": "is not a length of time",
	} {
		if _, err := load(t, clean+"    "+line+"\n"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", line, err, want)
		}
	}
}
