package ansible

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// workspace holds the spellings of the workspace's path, each with a final slash: Ansible resolves links.
type workspace []string

func newWorkspace(root string) workspace {
	w := workspace{filepath.Clean(root) + "/"}
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		w = slices.Insert(w, 0, resolved+"/")
	}
	return w
}

func (w workspace) relative(path string) string {
	for _, root := range w {
		if rest, ok := strings.CutPrefix(path, root); ok {
			return rest
		}
	}
	return path
}

// shorten makes the paths in a message relative.
func (w workspace) shorten(text string) string {
	for _, root := range w {
		for _, before := range []string{" ", "'", `"`, "("} {
			text = strings.ReplaceAll(text, before+root, before)
		}
	}
	return text
}

// interrupted is the error of a task that the run ended in.
const interrupted = "interrupted"

// visit is a host at a task, which is named by its ID or its route.
type visit struct{ host, task string }

// listeners are asked and told things as records are read. Any may be nil.
type listeners struct {
	alias  func(host string) string
	secret func(value string)
	watch  func(event)

	key  func([]byte) string
	mask func(string) string
}

// reader follows the plugin's file as it grows, and joins each result to its task and its items.
type reader struct {
	in        *bufio.Reader
	line      []byte // what has come of the next line
	workspace workspace
	listeners

	play        *task
	tasks       map[string]*task
	loops       map[visit][]result  // the items of loops that have not ended
	concealed   map[visit][]event   // of tasks that have not ended
	begun       map[visit]event     // likewise
	judged      map[visit]judgement // likewise
	occurrences map[visit]int
	events      []event
}

func newReader(in io.Reader, w workspace, l listeners) *reader {
	return &reader{
		in: bufio.NewReader(in), workspace: w, listeners: l,
		play: &task{}, tasks: map[string]*task{}, loops: map[visit][]result{}, occurrences: map[visit]int{},
		concealed: map[visit][]event{}, begun: map[visit]event{}, judged: map[visit]judgement{},
	}
}

// catchUp reads the whole lines that have been written, however long.
func (r *reader) catchUp() {
	for {
		more, err := r.in.ReadBytes('\n')
		r.line = append(r.line, more...)
		if err != nil {
			if !errors.Is(err, io.EOF) {
				r.fault(err.Error())
			}
			return
		}
		var e event
		switch {
		case json.Unmarshal(r.line, &e) != nil:
			r.fault("a record is not valid JSON")
		case !e.whole():
			r.fault("a record lacks its kind or its task")
		default:
			r.accept(r.aliased(e))
		}
		r.line = r.line[:0]
	}
}

func (r *reader) aliased(e event) event {
	if r.alias == nil {
		return e
	}
	if e.Host != "" {
		e.Host = r.alias(e.Host)
	}
	if e.Delegate != "" {
		e.Delegate = r.alias(e.Delegate)
	}
	for _, u := range e.Unseen {
		for i, host := range u.Hosts {
			u.Hosts[i] = r.alias(host)
		}
	}
	recap := map[string]tally{}
	for host, counts := range e.Recap {
		recap[r.alias(host)] = counts
	}
	e.Recap = recap
	return e
}

// finish returns all the events, once the program has ended.
func (r *reader) finish() []event {
	r.catchUp()
	for at, begun := range r.begun {
		broken := result{Status: statusFailed, Error: interrupted, Real: true, Delegate: begun.Delegate}
		r.accept(event{Kind: kindResult, Host: at.host, TaskID: at.task, result: broken})
	}
	// What an interrupted loop changed stays changed.
	for loop := range r.loops {
		r.accept(event{Kind: kindResult, Host: loop.host, TaskID: loop.task, result: result{Status: statusFailed, Error: interrupted}})
	}
	return r.events
}

func (r *reader) fault(why string) { r.accept(event{Kind: kindFault, result: result{Error: why}}) }

func (r *reader) accept(e event) {
	switch e.Kind {
	case kindSecret:
		if r.secret != nil {
			r.secret(e.Secret)
		}
		return
	case kindPlay:
		r.play = r.locate("", e.Task)
	case kindNoHosts:
		e.Task = r.play
	case kindTask:
		r.tasks[e.Task.ID] = r.locate(r.play.route, e.Task)
	case kindHandlers:
		for _, handler := range e.Handlers {
			r.locate(r.play.route, handler)
		}
	case kindUnreached:
		r.locateUnseen(r.locate("", e.Task), e.Unseen)
	case kindJudged:
		r.locateUnseen(r.play, e.Unseen)
		r.judged[visit{e.Host, e.TaskID}] = r.hide(e.judgement)
		return
	case kindBegun:
		r.begun[visit{e.Host, e.TaskID}] = e
		return
	case kindConcealed:
		at := visit{e.Host, e.TaskID}
		r.concealed[at] = append(r.concealed[at], e)
		return
	case kindItem, kindResult:
		e.Task = r.tasks[e.TaskID]
		if e.Task == nil {
			r.fault("a result belongs to no task")
			return
		}
		e.Error = abridge(withoutSource(r.workspace.shorten(e.Error)))
		loop := visit{e.Host, e.TaskID}
		if e.Kind == kindItem {
			r.loops[loop] = append(r.loops[loop], e.result)
			return
		}
		e.items = r.loops[loop]
		e.occurrence = r.count(e.Host, e.Task)
		for _, concealed := range r.concealed[loop] {
			e.reveal(concealed)
		}
		e.take(r.judged[loop])
		delete(r.judged, loop)
		_, e.begun = r.begun[loop]
		delete(r.begun, loop)
		delete(r.loops, loop)
		delete(r.concealed, loop)
	case kindStart, kindEnd, kindFault:
	}
	r.events = append(r.events, e)
	if r.watch != nil {
		r.watch(e)
	}
}

// locate makes t's paths relative and gives it its route.
func (r *reader) locate(route string, t *task) *task {
	t.File = r.workspace.relative(t.File)
	for _, parent := range t.Parents {
		parent.File = r.workspace.relative(parent.File)
		route += parent.step()
	}
	t.route = route + t.step()
	return t
}

func (r *reader) locateUnseen(play *task, tasks []unseen) {
	for _, u := range tasks {
		r.locate(play.route, u.Task)
	}
}

// count tells apart the turns of a looped include, or of a role that is applied twice.
// A handler is the same handler however often it is flushed.
func (r *reader) count(host string, t *task) int {
	if t.Handler {
		return 1
	}
	r.occurrences[visit{host, t.route}]++
	return r.occurrences[visit{host, t.route}]
}
