package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
)

var (
	binary = flag.String("bench.binary", "", "the absolute path of the plangate to measure")
	rounds = flag.Int("bench.rounds", 3, "how often each side of a row is measured; rows that take moments get three times as many")
)

func TestMain(m *testing.M) {
	load := match("/proc/loadavg", `^(\S+)`)
	status := m.Run()
	if len(table) > 0 {
		printTable()
		printMachine(load)
	}
	os.Exit(status)
}

// inTurns measures each side n times. Which goes first rotates, so that none always inherits the same leftovers.
func inTurns(n int, sides ...func() float64) []samples {
	measured := make([]samples, len(sides))
	for round := range n {
		for turn := range sides {
			side := (round + turn) % len(sides)
			measured[side] = append(measured[side], sides[side]())
		}
	}
	return measured
}

type samples []float64

func (s samples) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

func (s samples) in(unit string) string {
	if len(s) == 0 {
		return "-"
	}
	text := strings.TrimSpace(figure(s.median()) + " " + unit)
	if len(s) > 1 {
		text += fmt.Sprintf(" (%s-%s)", figure(slices.Min(s)), figure(slices.Max(s)))
	}
	return text
}

func figure(x float64) string {
	if x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}

// row is a line of the table. One with no target only informs.
type row struct {
	work, unit     string
	ours, baseline samples
	target         target
}

var table []row

func report(rows ...row) { table = append(table, rows...) }

func (r row) ratio() float64 { return r.ours.median() / r.baseline.median() }

type target struct {
	text string
	met  func(row) bool
}

func ratioAtMost(most float64) target {
	return target{fmt.Sprintf("≤ %.2f×", most), func(r row) bool { return r.ratio() <= most }}
}

func atMost(most float64) target {
	return target{"≤ " + figure(most), func(r row) bool { return r.ours.median() <= most }}
}

func printTable() {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "\nWork\tMedian (range)\tBaseline\tRatio\tTarget\t")
	for _, r := range table {
		ratio, goal, verdict := "-", "-", ""
		if len(r.baseline) > 0 {
			ratio = fmt.Sprintf("%.2f×", r.ratio())
		}
		if r.target.met != nil {
			if goal, verdict = r.target.text, "MISSED"; r.target.met(r) {
				verdict = "met"
			}
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%s\t%s\n", r.work, r.ours.in(r.unit), r.baseline.in(r.unit), ratio, goal, verdict)
	}
	_ = out.Flush()
}

func printMachine(load string) {
	fmt.Printf("\nRounds: %d. %d cores of %s, %s of memory, Linux %s, load %s at the start.\n", *rounds, runtime.NumCPU(),
		match("/proc/cpuinfo", `model name\s*: (.*)`), match("/proc/meminfo", `MemTotal:\s*(.*)`), match("/proc/version", `version (\S+)`), load)
	versions := []string{runtime.Version()}
	for _, program := range []string{"terraform", "ansible-playbook", "git", "jq"} {
		cmd := exec.Command(program, "--version")
		cmd.Env = environ(os.TempDir())
		if output, err := cmd.Output(); err == nil {
			first, _, _ := strings.Cut(string(output), "\n")
			versions = append(versions, first)
		}
	}
	fmt.Println(strings.Join(versions, ", "))
}

// match returns the pattern's one group from a file, or "?".
func match(file, pattern string) string {
	text, _ := os.ReadFile(file)
	if found := regexp.MustCompile(pattern).FindSubmatch(text); found != nil {
		return string(found[1])
	}
	return "?"
}
