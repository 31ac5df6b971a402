package runner

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/pipeline/internal/periodic"
	"github.com/plangate/plangate/policy"
)

// progressInterval is how often Slack likes a message to be edited.
const progressInterval = 3 * time.Second

// report passes on a tool's progress now and then, until the function that it returns is called.
func (x *execution) report(ctx context.Context, progress func() string) (stop func()) {
	reporting, cancel := context.WithCancel(ctx)
	var done sync.WaitGroup
	done.Go(func() {
		periodic.Every(reporting, progressInterval, nil, func(context.Context) error {
			x.recorder.Progress(context.WithoutCancel(ctx), progress())
			return nil
		})
	})
	return func() {
		cancel()
		done.Wait()
	}
}

// follower reads the lines that a growing file has gained.
type follower struct {
	path   string
	offset int64
}

// lines passes on each new whole line, except those too long to be of use as progress.
func (f *follower) lines(each func(string)) {
	file, err := os.Open(f.path)
	if err != nil {
		return // progress is a courtesy; the log is read again at the end
	}
	defer func() { _ = file.Close() }()
	reader := bufio.NewReader(io.NewSectionReader(file, f.offset, 1<<62))
	for length := 0; ; {
		part, err := reader.ReadSlice('\n')
		length += len(part)
		if err == bufio.ErrBufferFull { //nolint:errorlint // ReadSlice returns it bare
			continue
		} else if err != nil {
			return
		}
		if length == len(part) {
			each(strings.TrimRight(string(part), "\r\n"))
		}
		f.offset += int64(length)
		length = 0
	}
}

var terraformStep = regexp.MustCompile(`^(.+?): (Creating|Modifying|Destroying|(?:Creation|Modifications|Destruction) complete)`)

// mayBeStep spares the pattern most of what a talkative provisioner prints.
func mayBeStep(line string) bool {
	return strings.Contains(line, ": Creat") || strings.Contains(line, ": Modif") || strings.Contains(line, ": Destr")
}

// terraformSteps returns a function that passes on each step that the log has gained. It repeats only addresses from
// the plan. The rest of the log may hold secrets that this apply is creating, which the masker cannot know yet.
func terraformSteps(log string, plan *policy.Plan) func(each func(step string, complete bool)) {
	planned := map[string]bool{}
	file := follower{path: log}
	for _, change := range plan.Changes {
		planned[change.Address] = true
		if strings.Contains(change.Address, `"***`) {
			planned[withoutKeys(change.Address)] = true
		}
	}
	return func(each func(string, bool)) {
		file.lines(func(line string) {
			if !mayBeStep(line) {
				return
			}
			m := terraformStep.FindStringSubmatch(line)
			if m == nil {
				return
			}
			address := m[1]
			if !planned[address] {
				address = withoutKeys(address) // the card may have an alias for it
			}
			if planned[address] {
				each(address+": "+strings.ToLower(m[2]), strings.HasSuffix(m[2], "complete"))
			}
		})
	}
}

func withoutKeys(address string) string {
	return mask.ReplaceKeys(address, func(string) string { return "***" })
}

func terraformProgress(log string, plan *policy.Plan) func() string {
	newSteps := terraformSteps(log, plan)
	counts := plan.Counts()
	var done int
	var latest string
	return func() string {
		newSteps(func(step string, complete bool) {
			latest = "\n" + step
			if complete {
				done++
			}
		})
		return fmt.Sprintf("Terraform: %d of %d steps done%s", done, counts.Add+counts.Change+counts.Destroy, latest)
	}
}

// terraformFinished lists the steps that a log reports as complete.
func terraformFinished(log string, plan *policy.Plan) (steps []string) {
	terraformSteps(log, plan)(func(step string, complete bool) {
		if complete {
			steps = append(steps, step)
		}
	})
	return steps
}

// ansibleProgress is the end of a log that is masked as it is written.
func ansibleProgress(log string) func() string {
	const most = 6
	file := follower{path: log}
	var recent []string
	return func() string {
		file.lines(func(line string) {
			if strings.TrimSpace(line) != "" {
				recent = append(recent[max(len(recent)-most+1, 0):], line)
			}
		})
		return strings.Join(append([]string{"Ansible is running"}, recent...), "\n")
	}
}
