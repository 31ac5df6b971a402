package terraform

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/proc"
)

// ErrStale means that Terraform refused a saved plan before it applied any of it.
var ErrStale = errors.New("the saved plan is stale")

// Error is a step that failed.
type Error struct {
	Step   string // such as "plan" or "state pull"
	Detail string // Terraform's own diagnostics, not yet masked
	Err    error

	stale bool
}

// Error leaves out Detail, so that it is safe to log.
func (e *Error) Error() string { return fmt.Sprintf("%s failed: %v", e.Step, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// Is makes errors.Is find ErrStale.
func (e *Error) Is(target error) bool { return e.stale && target == ErrStale }

const (
	maxDetail = 8 << 10
	omission  = "(more in the log)"
)

var (
	decoration = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|[╷╵]|├─*|│ ?`)
	progress   = regexp.MustCompile(`(?m): (Creating|Modifying|Destroying|Importing|Reading)\.\.\.|^Action started`)
)

// staleTitles are the refusals that come before anything is applied.
var staleTitles = []string{
	"Error: Saved plan is stale",
	"Error: Saved plan does not match the given state",
	"Error: Inconsistent dependency lock file",
	"Error: Can't change variable when applying a saved plan",
	"Error: Mismatch between input and plan variable value",
}

// diagnose explains a failure from what the step wrote to its log, which begins at start.
func diagnose(step string, cause error, logName string, start int64) *Error {
	log, err := os.Open(logName)
	if err != nil {
		return &Error{Step: step, Err: errors.Join(cause, err)}
	}
	defer func() { _ = log.Close() }()

	var d diagnostics
	for paragraph := range paragraphs(io.NewSectionReader(log, start, math.MaxInt64-start)) {
		d.add(paragraph)
	}
	exit, exited := errors.AsType[*proc.ExitError](cause)
	if !exited {
		d.last = "" // it was stopped, so its last words explain nothing
	}
	stale := (step == "apply" || step == "show") && exited && exit.Code == 1 && d.refusedPlan()
	return &Error{Step: step, Detail: d.detail(), Err: cause, stale: stale}
}

// diagnostics keeps or drops whole paragraphs: a cut inside one could leave half a secret, which no masker knows.
type diagnostics struct {
	errors  []string
	size    int
	inError bool
	began   bool   // some resource was worked on
	last    string // for failures that are not diagnostics, such as a crash
	listed  string // Terragrunt's errors, of which the first is the cause
}

func (d *diagnostics) add(paragraph string) {
	d.began = d.began || progress.MatchString(paragraph)
	d.last = paragraph
	if strings.HasPrefix(paragraph, "* ") && len(d.listed)+len(paragraph) <= maxDetail {
		d.listed += paragraph + "\n\n"
		d.last = strings.TrimSpace(d.listed)
	} else if d.listed != "" && strings.HasPrefix(paragraph, "  ") { // more of the same entry
		d.last = strings.TrimSpace(d.listed)
	}
	if strings.HasPrefix(paragraph, "Error: ") {
		d.inError = true
	} else if strings.HasPrefix(paragraph, "Warning: ") {
		d.inError = false
	}
	if !d.inError {
		return
	}
	if d.size+len(paragraph) > maxDetail {
		paragraph = omission
	}
	if paragraph == omission && slices.Contains(d.errors, omission) {
		return
	}
	d.errors = append(d.errors, paragraph)
	d.size += len(paragraph) + len("\n\n")
}

func (d *diagnostics) detail() string {
	if len(d.errors) == 0 {
		return d.last
	}
	return strings.Join(d.errors, "\n\n")
}

// refusedPlan trusts only the first error, as a provisioner's output can quote any other.
func (d *diagnostics) refusedPlan() bool {
	if d.began || len(d.errors) == 0 {
		return false
	}
	words := strings.Join(strings.Fields(d.detail()), " ")
	return slices.Contains(staleTitles, d.errors[0]) || strings.Contains(words, "plan files cannot be transferred between different")
}

// paragraphs yields the runs of lines between blank ones, undecorated, and omission for a run that is too long.
func paragraphs(log io.Reader) iter.Seq[string] {
	return func(yield func(string) bool) {
		lines := bufio.NewReaderSize(log, maxDetail)
		var paragraph []byte
		for {
			line, err := lines.ReadSlice('\n')
			tooLong := errors.Is(err, bufio.ErrBufferFull)
			ended := err != nil && !tooLong
			if !tooLong {
				line = decoration.ReplaceAll(line, nil)
			}
			blank := len(bytes.TrimSpace(line)) == 0 && !tooLong
			if !blank && len(paragraph) < maxDetail {
				paragraph = append(paragraph, line...)
			}
			if (blank || ended) && len(paragraph) > 0 {
				text := strings.TrimRight(string(paragraph), "\r\n ")
				if len(paragraph) >= maxDetail {
					text = omission
				}
				if !yield(text) {
					return
				}
				paragraph = paragraph[:0]
			}
			if ended {
				return
			}
		}
	}
}
