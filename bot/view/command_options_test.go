package view

import (
	"strings"
	"testing"
)

func TestOptionsAreReadAsPeopleAndPhonesTypeThem(t *testing.T) {
	for want, spellings := range map[string][]string{
		`plan --replace=a.web["blue"]`: {
			`prod --replace=a.web["blue"]`, `prod -replace a.web["blue"]`, `prod —replace=a.web[“blue”]`, `prod –Replace ‘a.web[“blue”]’`,
			`prod --replace="a.web[\"blue\"]"`, `prod --replace “a.web[“blue”]”`, "prod `--replace=a.web[\"blue\"]`", `prod -replace a.web['blue']`,
			`--replace a.web["blue"] prod`, "prod\u00a0--replace\u00a0=\u00a0a.web[\"blue\"]", `prod '-replace=a.web["blue"]'`,
			`“Prod” — replace a.web[“blue”]`, `prod, --replace=a.web["blue"]`,
		},
		`plan --target=a.b["it's, a] key"]`:   {`prod --target a.b["it's, a] key"]`},
		`plan --target=a.b --target=module.c`: {`prod --target a.b --target module.c`, `prod --target=a.b,module.c`},
		`plan --limit=web1 --limit=web2`:      {`prod --limit web1,web2`, `prod --limit web1, web2`, `prod --limit "web1, web2"`},
		`plan --limit=web*:&eu:!web[0:1]`:     {`prod --limit web*:&amp;eu:!web[0:1]`, `prod --limit ‘web*:&amp;eu:!web[0:1]’`},
		`plan --limit=web:&region1`:           {`prod --limit web:&amp;region1`, `prod --limit web:&region1`},
		`plan --tags=a b --skip-tags=c`:       {`prod --tags "a b" —skip–tags c`, `prod --skip_tags=c -tags='a b'`},
	} {
		for _, typed := range spellings {
			c, err := ReadCommand("plan "+typed, []string{"prod"})
			if err != nil || c.Env != "prod" || c.Request.String() != want {
				t.Errorf("plan %s: got %q for %q and %v, want %s", typed, c.Request, c.Env, err, want)
			}
		}
	}
}

func TestAnythingElseIsRefusedWithTheCause(t *testing.T) {
	for typed, why := range map[string]string{
		"plan prod --limt web1":          "Did you mean --limit?",
		"plan prod -destroy":             `no option "-destroy"`,
		"plan prod --limit":              "--limit needs a value",
		`plan prod --limit ""`:           "--limit needs a value",
		"plan prod --limit --tags a":     "--limit needs a value",
		"plan prod --limit=-e":           "--limit cannot take",
		"plan prod --limit @hosts":       "--limit cannot take",
		"plan prod --replace a.b[blue]":  `like --replace=aws_instance.web["blue"]`,
		"plan prod --limit web1 web2":    "Write it as /plangate plan ENV",
		"plan --limit web1":              "Write it as /plangate plan ENV",
		"rollback prod yesterday":        "Write it as /plangate rollback ENV [RUN]",
		"rollback prod 4 1":              "Write it as /plangate rollback ENV [RUN]",
		"destroy prod --target=module.a": "Write it as /plangate destroy ENV",
	} {
		if _, err := ReadCommand(typed, []string{"prod"}); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%s: got %v, want %q", typed, err, why)
		}
	}
}

func TestARollbackNamesItsRun(t *testing.T) {
	for typed, want := range map[string]int64{"": 0, "41": 41, "#41": 41, "run 41": 41, "Run #41.": 41} {
		if c, err := ReadCommand("rollback prod "+typed, []string{"prod"}); err != nil || c.Request.To != want {
			t.Errorf("rollback prod %s: got %d and %v", typed, c.Request.To, err)
		}
	}
}
