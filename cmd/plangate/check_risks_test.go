package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// riskyPlan is a real plan of the AWS provider, in which each resource's name starts with risky or safe.
const riskyPlan = "../../policy/risk/testdata/aws.json"

func TestCheckWarnsOfRisksOrBlocksThem(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		flag, verdict, last string
		status              int
	}{
		{flag: "--fail-on=", verdict: "WARN", last: "policy: pass"},
		{flag: "--fail-on=risk", verdict: "BLOCK", last: "policy: blocked (11)", status: 1},
	} {
		status, out, _ := runPlangate(t, "", "check", test.flag, riskyPlan)
		lines := strings.Split(strings.TrimSpace(out), "\n")
		if status != test.status || len(lines) != 17 || lines[16] != test.last || strings.Contains(out, "CANARY") {
			t.Fatalf("%s: got status %d and\n%s", test.flag, status, out)
		}
		for _, line := range lines[:16] {
			if strings.Contains(line, ".risky_") != strings.HasPrefix(line, test.verdict) {
				t.Errorf("%s: %s", test.flag, line)
			}
		}
	}
}

func TestCheckTakesAnEnvironmentsRisks(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "plangate.yaml")
	const settings = `data_dir: data
people: [{github: mika, slack: U01A}]
environments:
  prod:
    repo: acme/infra
    channel: "#deploys"
    approvers: mika
    terraform: {dir: .}
    risks: {silence: aws-instance-restart}
`
	if err := os.WriteFile(file, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	for flag, want := range map[string]string{
		"--env=prod":      "PASS aws_instance.risky_restart",
		"--env=test":      "policy: error (--env must name an environment",
		"--fail-on=risks": "policy: error (--fail-on takes only risk",
	} {
		if _, out, _ := runPlangate(t, "", "check", "--config", file, flag, riskyPlan); !strings.Contains(out, want) {
			t.Errorf("%s: want %s in\n%s", flag, want, out)
		}
	}
}
