package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/planjson"
)

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check [FILE]",
		Short: "Judge a Terraform plan: block whatever it would destroy",
		Long: `Judge the output of "terraform show -json PLANFILE", or of OpenTofu's, read from FILE
or from standard input (the default, or "-"). It needs no configuration and prints no values.

Each change that does something gets one line, VERDICT ADDRESS actions=ACTIONS reason=REASON:

  BLOCK  a delete, a replacement in either order, or an action that plangate does not know
  WARN   an object that is forgotten, an action that is invoked, or a plan that is incomplete
  PASS   a create, an update, an import, a move, or an output that changes

The last line and the exit status give the verdict:

  0  policy: pass
  1  policy: blocked (N)
  2  policy: error (WHY)    the plan errored, is not a plan, or cannot be read`,
		Example: `  terraform plan -out=tfplan
  terraform show -json tfplan | plangate check

  tofu show -json tfplan > plan.json
  plangate check plan.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			out := bufio.NewWriter(cmd.OutOrStdout())
			status := check(out, cmd.InOrStdin(), args)
			if err := out.Flush(); err != nil {
				return err
			}
			return status
		},
	}
}

func check(out io.Writer, stdin io.Reader, files []string) error {
	var v verdicts
	plan, err := skimPlanInput(stdin, files, v.addChange)
	if err != nil {
		fmt.Fprintf(out, "policy: error (%s)\n", escapeUnprintable(err.Error()))
		return exitStatus(2)
	}
	v.addRest(plan)
	for _, line := range v.lines {
		fmt.Fprintln(out, line)
	}
	if v.blocked > 0 {
		fmt.Fprintf(out, "policy: blocked (%d)\n", v.blocked)
		return exitStatus(1)
	}
	fmt.Fprintln(out, "policy: pass")
	return nil
}

func skimPlanInput(input io.Reader, files []string, visit func(policy.Change)) (policy.Plan, error) {
	if len(files) > 1 {
		return policy.Plan{}, fmt.Errorf("got %d files; check one plan at a time", len(files))
	}
	if len(files) == 1 && files[0] != "-" {
		file, err := os.Open(files[0])
		if err != nil {
			return policy.Plan{}, err
		}
		defer func() { _ = file.Close() }()
		input = file
	}
	if file, ok := input.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			if err := planjson.CheckPlanSize(info.Size()); err != nil {
				return policy.Plan{}, err
			}
		}
	}
	return planjson.SkimPlan(transform.NewReader(input, textunicode.BOMOverride(transform.Nop)), visit)
}

// verdicts are held back until the plan has been read to its end, which may yet show that it errored or was cut short.
type verdicts struct {
	lines   []string
	blocked int
}

func (v *verdicts) add(verdict, address, actions, reason string) {
	v.lines = append(v.lines, escapeUnprintable(fmt.Sprintf("%s %s actions=%s reason=%s", verdict, address, actions, reason)))
}

func (v *verdicts) addChange(change policy.Change) {
	verdict := "PASS"
	if change.Destructive() {
		verdict = "BLOCK"
		v.blocked++
	} else if change.Kind() == policy.Forget {
		verdict = "WARN"
	}
	v.add(verdict, change.Address, strings.Join(change.Actions, ","), changeReason(change))
}

// addRest adds what a plan does besides its changes.
func (v *verdicts) addRest(plan policy.Plan) {
	for _, output := range plan.Outputs {
		v.add("PASS", "output."+output.Name, output.Action, "none")
	}
	for _, address := range plan.Invocations {
		v.add("WARN", address, "invoke", "action_invocation")
	}
	if plan.Incomplete {
		v.add("WARN", "plan", "none", "incomplete")
	}
}

// changeReason is Terraform's own reason, or failing that what the actions alone do not tell.
func changeReason(change policy.Change) string {
	reason := "none"
	switch {
	case change.Kind() == policy.Unknown:
		return "unknown_action"
	case change.Deposed != "":
		reason = "deposed"
	case change.Importing:
		reason = "import"
	case change.PreviousAddress != "":
		reason = "moved"
	}
	return cmp.Or(change.Reason, reason)
}

// escapeUnprintable keeps a plan's text from starting a line of its own or steering the terminal.
func escapeUnprintable(text string) string {
	var line strings.Builder
	line.Grow(len(text))
	for _, r := range text {
		if unicode.IsGraphic(r) {
			line.WriteRune(r)
		} else {
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return line.String()
}
