package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/planjson"
	"github.com/plangate/plangate/policy/risk"
)

func checkCommand() *cobra.Command {
	var options checkOptions
	cmd := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Judge a Terraform plan: block whatever it would destroy, and warn of its risks",
		Long: `Judge the output of "terraform show -json PLANFILE", or of OpenTofu's, read from FILE
or from standard input (the default, or "-"). It needs no configuration, and prints no values
but those that name a risk and are not sensitive.

Each change that does something gets one line, VERDICT ADDRESS actions=ACTIONS reason=REASON:
  BLOCK  a delete, a replacement in either order, or an action that plangate does not know
  WARN   a risk, an object that is forgotten, an action that is invoked, or a plan that is incomplete
  PASS   a create, an update, an import, a move, or an output that changes
A change that makes something worse has more on its line: risk=RULES (WHAT IT DOES).

The last line and the exit status give the verdict:
  0  policy: pass
  1  policy: blocked (N)
  2  policy: error (WHY)    the plan errored, is not a plan, or cannot be read`,
		Example: `  terraform plan -out=tfplan
  terraform show -json tfplan | plangate check

  tofu show -json tfplan > plan.json
  plangate check --fail-on risk plan.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			out := bufio.NewWriter(cmd.OutOrStdout())
			status := check(out, cmd.InOrStdin(), args, options)
			if err := out.Flush(); err != nil {
				return err
			}
			return status
		},
	}
	cmd.Flags().StringVar(&options.failOn, "fail-on", "", "also block each change that has a `risk`")
	cmd.Flags().StringVar(&options.env, "env", "", "add and silence risks as the environment `NAME` does in the configuration")
	options.config = addConfigFlag(cmd)
	return cmd
}

type checkOptions struct {
	failOn string
	env    string
	config *configFlag
}

// book reads the configuration only when it is asked to, since a CI job mostly has none.
func (o checkOptions) book() (risk.Book, error) {
	if o.env == "" && o.config.path == "" {
		return risk.Book{}, nil
	}
	c, err := o.config.load()
	if err != nil {
		return risk.Book{}, err
	}
	env, ok := c.Environments[o.env]
	if !ok {
		return risk.Book{}, fmt.Errorf("--env must name an environment of %s: %s", o.config.resolved(), strings.Join(c.Names(), ", "))
	}
	return env.Risks.Book(), nil
}

func check(out io.Writer, stdin io.Reader, files []string, options checkOptions) error {
	v, err := judgePlan(stdin, files, options)
	if err != nil {
		fmt.Fprintf(out, "policy: error (%s)\n", escapeUnprintable(err.Error()))
		return exitStatus(2)
	}
	blocked := 0
	var last riskWords
	for _, line := range v.lines {
		risks := v.risks[line.key]
		verdict := v.counting(risks, line.verdict)
		fmt.Fprintf(out, "%s %s%s\n", verdict, line.text, last.of(risks))
		if verdict == block {
			blocked++
		}
	}
	if blocked > 0 {
		fmt.Fprintf(out, "policy: blocked (%d)\n", blocked)
		return exitStatus(1)
	}
	fmt.Fprintln(out, "policy: pass")
	return nil
}

func judgePlan(stdin io.Reader, files []string, options checkOptions) (verdicts, error) {
	if options.failOn != "" && options.failOn != "risk" {
		return verdicts{}, fmt.Errorf("--fail-on takes only risk, not %q", options.failOn)
	}
	book, err := options.book()
	if err != nil {
		return verdicts{}, err
	}
	v := verdicts{failOnRisk: options.failOn != ""}
	review := risk.NewReview(book)
	plan, err := skimPlanInput(stdin, files, review, v.addChange)
	v.addRest(plan)
	v.risks = review.Risks()
	return v, err
}

func skimPlanInput(input io.Reader, files []string, review *risk.Review, visit func(policy.Change)) (policy.Plan, error) {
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
	return planjson.SkimPlan(transform.NewReader(bufio.NewReaderSize(input, 1<<16), textunicode.BOMOverride(transform.Nop)), review, visit)
}

const (
	pass  = "PASS"
	warn  = "WARN"
	block = "BLOCK"
)

// verdicts are held back until the plan has been read to its end, which may yet show that it errored or was cut short.
type verdicts struct {
	lines      []verdictLine
	risks      map[string][]policy.Risk
	failOnRisk bool
}

type verdictLine struct {
	verdict string
	key     string // of the change, if it is about one
	text    string
}

func (v *verdicts) add(verdict, key, address, actions, reason string) {
	text := escapeUnprintable(address + " actions=" + actions + " reason=" + reason)
	v.lines = append(v.lines, verdictLine{verdict: verdict, key: key, text: text})
}

func (v *verdicts) addChange(change policy.Change) {
	verdict := pass
	if change.Destructive() {
		verdict = block
	} else if change.Kind() == policy.Forget {
		verdict = warn
	}
	v.add(verdict, change.Key(), change.Address, strings.Join(change.Actions, ","), changeReason(change))
}

// addRest adds what a plan does besides its changes.
func (v *verdicts) addRest(plan policy.Plan) {
	for _, output := range plan.Outputs {
		v.add(pass, "", "output."+output.Name, output.Action, "none")
	}
	for _, address := range plan.Invocations {
		v.add(warn, "", address, "invoke", "action_invocation")
	}
	if plan.Incomplete {
		v.add(warn, "", "plan", "none", "incomplete")
	}
}

// counting returns a line's verdict once its risks are counted.
func (v *verdicts) counting(risks []policy.Risk, verdict string) string {
	switch {
	case len(risks) == 0, verdict == block:
		return verdict
	case v.failOnRisk:
		return block
	default:
		return warn
	}
}

// riskWords is what risks add to a line. It is kept, since the next instance of a resource mostly has the same.
type riskWords struct {
	risks []policy.Risk
	text  string
}

func (w *riskWords) of(risks []policy.Risk) string {
	if len(risks) == 0 {
		return ""
	}
	if slices.Equal(risks, w.risks) {
		return w.text
	}
	var rules, texts []string
	for _, r := range risks {
		texts = append(texts, r.Text)
		if !slices.Contains(rules, r.Rule) {
			rules = append(rules, r.Rule)
		}
	}
	w.risks = risks
	w.text = escapeUnprintable(" risk=" + strings.Join(rules, ",") + " (" + strings.Join(texts, "; ") + ")")
	return w.text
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
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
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
