package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

const (
	hostsInLine = 3
	itemsInLine = 3
	// One more name among a risky task's items may be the whole point.
	riskyItemsInLine = 8
	itemWidth        = 60 // characters
)

// Tasks describes each task once, by the hosts that it changes. The risky ones come first.
func Tasks(tasks []policy.Task) []Row { return taskRows(tasks, onHosts) }

// BlindSpots describes each task once, by where it is written, since nobody knows which hosts it changes.
func BlindSpots(tasks []policy.Task) []Row { return taskRows(tasks, inFile) }

// RiskyTasks describes the risky tasks that this run brings. A standing blind spot is not among them: it would lead every run.
func RiskyTasks(preview *policy.Preview) (rows []Row) {
	for _, t := range riskyTasks(preview) {
		if t.New {
			rows = append(rows, noted(taskRow(t, inFile(t)), "not previewed"))
		} else {
			rows = append(rows, taskRow(t, onHosts(t)))
		}
	}
	return rows
}

// WorstTaskRisk is that of the first of RiskyTasks, or empty.
func WorstTaskRisk(preview *policy.Preview) policy.TaskRisk {
	if tasks := riskyTasks(preview); len(tasks) > 0 {
		return tasks[0].Risk
	}
	return ""
}

func riskyTasks(preview *policy.Preview) []policy.Task {
	if preview == nil {
		return nil
	}
	fresh := slices.DeleteFunc(policy.FoldTasks(preview.Blind), func(t policy.Task) bool { return !t.New })
	tasks := slices.DeleteFunc(append(policy.FoldTasks(preview.Changed), fresh...), func(t policy.Task) bool { return t.Risk == "" })
	policy.RankTasks(tasks)
	return tasks
}

// Acts describes what tasks did for real in a check.
func Acts(acted []policy.Task) (rows []Row) {
	for _, t := range acted {
		row := taskRow(t, onHosts(t))
		if len(t.DelegatedTo) > 0 {
			row.Line = append(row.Line, plain(" delegated to "+Few(t.DelegatedTo, hostsInLine)))
			row.Aside = append(row.Aside, inFull("delegated to", t.DelegatedTo, hostsInLine)...)
		}
		if !t.Changed {
			row.Line = append(row.Line, plain(" broke off, and may have changed something"))
		}
		rows = append(rows, row)
	}
	return rows
}

// Dropped describes tasks that have left the playbook, and so do nothing now.
func Dropped(tasks []policy.Task) (rows []Row) {
	for _, t := range tasks {
		rows = append(rows, Row{Line: []Span{plain(t.Name), plain(" (" + t.File + ")")}})
	}
	return rows
}

func taskRows(tasks []policy.Task, place func(policy.Task) Row) (rows []Row) {
	tasks = policy.FoldTasks(tasks)
	slices.SortStableFunc(tasks, func(a, b policy.Task) int { return trueFirst(a.Risk != "", b.Risk != "") })
	for _, t := range tasks {
		rows = append(rows, taskRow(t, place(t)))
	}
	return rows
}

// taskRow puts a task's name before its place, and what it does after that.
func taskRow(t policy.Task, place Row) Row {
	row := Row{Keys: []string{TaskKey(t)}, Grave: t.Risk != "", Aside: place.Aside, Diff: t.Diff}
	if row.Grave {
		row.Line = append(row.Line, plain("⚠️ "))
	}
	if t.New {
		row.Line = append(row.Line, strong("NEW "))
	}
	row.Line = append(append(row.Line, plain(t.Name)), place.Line...)
	most := itemsInLine
	if row.Grave {
		row.Line = append(row.Line, strong(" "+string(t.Risk)))
		most = riskyItemsInLine
	}
	if labels := t.Labels(); len(labels) > 0 {
		short := make([]string, len(labels))
		for i, label := range labels {
			short[i] = shortLabel(label)
		}
		line := Few(short, most)
		row.Line = append(row.Line, plain(": "+line))
		if all := strings.Join(labels, ", "); all != line {
			row.Aside = append(row.Aside, "items: "+all)
		}
	}
	if len(t.For) > 0 {
		row.Aside = append(row.Aside, "on behalf of "+strings.Join(t.For, ", "))
	}
	return explained(row, t)
}

// explained puts a blind spot's reason in its line only where the module does not give it away.
func explained(row Row, t policy.Task) Row {
	remembered := t.Key == "" // and not found by check mode
	switch {
	case t.Concealed != "":
		row = noted(row, "hidden by changed_when")
	case t.NewInputs:
		row = noted(row, "uses a variable or file that changed")
	case t.Why != "" && (remembered || strings.HasPrefix(t.Why, policy.FailedInPreview)):
		return noted(row, t.Why)
	}
	if t.Why != "" {
		row.Aside = append(row.Aside, t.Why)
	}
	return row
}

// noted keeps the note apart from a risk or an item, which it would seem to speak of.
func noted(row Row, note string) Row {
	if !strings.HasSuffix(row.String(), ")") {
		note = "· " + note
	}
	row.Line = append(row.Line, plain(" "+note))
	return row
}

func onHosts(t policy.Task) Row {
	return Row{
		Line:  []Span{plain(" (" + Few(t.Hosts, hostsInLine) + ")")},
		Aside: append([]string{whereIs(t)}, inFull("hosts:", t.Hosts, hostsInLine)...),
	}
}

func inFile(t policy.Task) Row {
	row := Row{Line: []Span{plain(" (" + whereIs(t) + ")")}}
	if len(t.For) > 0 {
		row.Line = append(row.Line, plain(" on "+Few(t.Hosts, hostsInLine)))
	}
	if len(t.Hosts) > 0 {
		row.Aside = []string{"hosts: " + strings.Join(t.Hosts, ", ")}
	}
	return row
}

func whereIs(t policy.Task) string {
	module := t.Module[strings.LastIndex(t.Module, ".")+1:]
	return fmt.Sprintf("%s, %s:%d", cmp.Or(module, "play"), t.File, t.Line)
}

// inFull returns a line with all the names, if Few would leave some out.
func inFull(title string, names []string, most int) []string {
	if all := strings.Join(names, ", "); all != Few(names, most) {
		return []string{title + " " + all}
	}
	return nil
}

// shortLabel keeps the end, where one path differs from another.
func shortLabel(label string) string {
	letters := []rune(label)
	if len(letters) <= itemWidth {
		return label
	}
	return string(letters[:itemWidth*2/3]) + "…" + string(letters[len(letters)-itemWidth/3:])
}

// TaskKey is a task's entry in a row's Keys.
func TaskKey(t policy.Task) string { return fmt.Sprint(t.File, ":", t.Line, " ", t.Name) }

// CountTasks counts tasks as they are listed: once, however often they were included.
func CountTasks(tasks []policy.Task) int { return len(policy.FoldTasks(tasks)) }

// HostsOf returns each host of some tasks once.
func HostsOf(tasks []policy.Task) (hosts []string) {
	for _, task := range tasks {
		hosts = append(hosts, task.Hosts...)
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts)))
}

// Prediction is the preview in a few words.
func (s Subject) Prediction() string {
	preview := s.Preview
	reached := Count(len(preview.Hosts), "host")
	if s.Plan != nil && s.Plan.Counts().Add > 0 {
		reached += ", but Terraform runs first and may alter that"
	}
	tasks := CountTasks(preview.Changed)
	changed := Count(len(HostsOf(preview.Changed)), "host")
	if preview.Problem != "" {
		changed += ", as far as the preview got"
	}
	switch {
	case preview.Absent:
		return "the whole playbook runs with no preview, as its hosts or outputs do not exist yet"
	case tasks == 1:
		return "1 task changes " + changed
	case tasks > 1:
		return fmt.Sprintf("%d tasks change %s", tasks, changed)
	case preview.Problem != "":
		return "the preview did not finish"
	case len(preview.Hosts) == 0:
		return "the preview reached no host"
	case len(s.Acted) > 0:
		return "no further change predicted on " + reached
	default:
		return "no change predicted on " + reached
	}
}
