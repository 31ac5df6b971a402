package scenario

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

const sizePolicy = `package main

deny contains message if {
	some resource in input.resource_changes
	resource.change.after.input == "huge"
	message := sprintf("%s is too large", [resource.address])
}
`

func TestAFailingGuardrailStopsTheRunUntilAFixIsMergedOrTheGlassIsBroken(t *testing.T) {
	testtools.Program(t, "conftest")
	w := newWorld(t, sample.with(files{"policy/size.rego": sizePolicy}))
	w.adoptSample(prodTerraform + `    break_glass: [lee]
    watch: [policy/**]
    guardrails: [fmt, validate, {name: opa, run: [conftest, test, "-"], stdin: plan-json}]
`)
	tidy, untidy := files{}, files{}
	for i := range 5 {
		path, text := fmt.Sprintf("terraform/queue%d.tf", i), resource(fmt.Sprint("queue", i), "v1")
		tidy[path], untidy[path] = text, strings.Replace(text, "input = ", "input=", 1)
	}
	w.merge(mika, "Add queues", untidy)
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "prod · a guardrail failed", "Guardrail fmt: failed with 5 findings", "terraform/queue0.tf:2", "… and 2 more in the thread", "✓ validate, opa")
	w.omits(card.Plain(), "queue4.tf", "Needs 1 approval")
	w.threadReads(card, "What the guardrails said", "terraform/queue4.tf:2", "Stopped by design (guardrail)", "For @mika")
	w.refused(noor, card, "Approve", "The guardrail fmt failed with 5 findings. Merge a fix.")
	w.inState("prod", "queue0", "")

	w.merge(mika, "Format", tidy)
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "✓ fmt, validate, opa")
	w.apply(noor, card)
	w.inState("prod", "queue4", "v1")

	// Only the plan knows this value.
	w.merge(mika, "Grow", files{"terraform/main.tf": "resource \"terraform_data\" \"app\" {\n  input = lower(\"HUGE\")\n}\n"})
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Guardrail opa: failed", "terraform_data.app is too large")
	w.refused(noor, card, "Approve", "The guardrail opa failed. Merge a fix.")
	w.inState("prod", "app", "v1")

	w.click(lee, card, "Break glass", "The disk is full")
	card = w.reads(card, "glass broken", "Needs 1 approval")
	w.says(w.apply(lee, card).Plain(), "terraform_data.app is too large")
	w.inState("prod", "app", "huge")
}

func TestAGuardrailWhoseProgramIsMissingHasNotPassed(t *testing.T) {
	w := newWorld(t, sample)
	install := func() {
		w.must(os.WriteFile(w.program("audit"), []byte("#!/bin/sh\n"), 0o700)) //nolint:gosec // a program has to be executable
	}
	install()
	w.adoptSample(prodTerraform + "    guardrails: [{name: audit, run: [$BIN/audit]}]\n")

	w.must(os.Remove(w.program("audit")))
	w.merge(mika, "Upgrade", appAt("v2"))
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Guardrail audit: could not run, so it has not passed", w.program("audit"))
	w.refused(noor, card, "Approve", "Mend the cause, then press Plan again.")
	w.inState("prod", "app", "v1")

	install()
	w.click(mika, card, "Plan again")
	w.apply(noor, w.next("prod", policy.Waiting))
	w.inState("prod", "app", "v2")
}

func TestABuiltInGuardrailRunsOnlyWhenItsToolsPathsAreInTheRun(t *testing.T) {
	quick := play("    - {name: Ping, ansible.builtin.raw: \"true\", check_mode: false, changed_when: false}\n")
	w := newWorld(t, sample.with(files{"ansible/site.yml": quick}))
	w.adoptSample(prodBoth + "    guardrails: [fmt, syntax-check]\n")

	w.merge(mika, "Reboot", files{"ansible/site.yml": quick + "    - {name: Reboot, ansible.builtin.raw: \"true\"}\n"})
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "✓ syntax-check")
	w.omits(card.Plain(), "fmt")

	w.merge(mika, "Upgrade instead", appAt("v2").with(files{"ansible/site.yml": quick}))
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "✓ fmt", "Ansible")
	w.omits(card.Plain(), "syntax-check")
}
