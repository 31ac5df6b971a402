package ansible

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestProblems(t *testing.T) {
	t.Parallel()
	const (
		ping = onWeb + "    - ping:\n"
		dead = "web2 ansible_host=127.0.0.1 ansible_port=1\n"
	)
	tests := map[string]struct {
		files map[string]string
		args  []string
		want  policy.Problem
		words string
	}{
		"YAML error": {
			files: map[string]string{"site.yml": "- hosts: web\n  vars:\n    password: CANARY\n    a: CANARY: c\n"},
			want:  policy.PlaybookUnloadable, words: "site.yml",
		},
		"unknown module": {
			files: map[string]string{"site.yml": onWeb + "    - no_such_module: {content: CANARY}\n"},
			want:  policy.PlaybookUnloadable, words: "no_such_module",
		},
		"missing playbook": {want: policy.PlaybookUnloadable, words: "site.yml could not be found"},
		"unknown option":   {args: []string{"--limti"}, want: policy.PlaybookUnloadable, words: "--limti"},
		"broken ansible.cfg": {
			files: map[string]string{"site.yml": ping, "ansible.cfg": "callback_plugins = no-section\n"},
			want:  policy.PlaybookUnloadable, words: "no section headers",
		},
		"one inventory script of two sources fails": {
			files: map[string]string{"site.yml": ping, "hosts.sh": "#!/bin/sh\ntoken CANARY 2>/dev/null\necho backend-is-down >&2; exit 1\n"},
			args:  []string{"-i", "hosts.sh"}, want: policy.InventoryFailed, words: "backend-is-down",
		},
		"limit matches nothing": {
			files: map[string]string{"site.yml": ping}, args: []string{"--limit", "db"},
			want: policy.NoHostReached, words: "no hosts to target",
		},
		"tags match nothing": {
			files: map[string]string{"site.yml": ping}, args: []string{"--tags", "typo"},
			want: policy.NoHostReached, words: "tags",
		},
		"every host is unreachable": {
			files: map[string]string{"site.yml": ping, "inventory.ini": "[web]\n" + dead},
			want:  policy.NoHostReached, words: "web2 is unreachable",
		},
		"one unreachable host is ignored": {
			files: map[string]string{"site.yml": ping + "      ignore_unreachable: true\n", "inventory.ini": oneHost + dead},
			want:  policy.PlaybookFailed, words: "web2 is unreachable",
		},
		"a no_log task fails": {
			files: map[string]string{"site.yml": onWeb + "    - {fail: {msg: CANARY}, no_log: true}\n"},
			want:  policy.PlaybookFailed, words: "no_log hides",
		},
		"undefined variable": {
			files: map[string]string{"site.yml": onWeb + "    - name: Use it\n      vars: {password: CANARY}\n      debug: {msg: '{{ nowhere }}'}\n"},
			want:  policy.PlaybookFailed, words: "'nowhere' is undefined",
		},
		"missing include": {
			files: map[string]string{"site.yml": onWeb + "    - include_tasks: gone.yml\n"},
			want:  policy.PlaybookFailed, words: "gone.yml",
		},
		"exit 0 without a run": {
			files: map[string]string{"site.yml": ping}, args: []string{"--list-tasks"},
			want: policy.PlaybookFailed, words: "ran no play",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, test.files)
			f.Args = append(f.Args, test.args...)
			got, err := f.Check(t.Context())
			must(t, err)
			if got.Problem != test.want {
				t.Errorf("problem = %q, want %q", got.Problem, test.want)
			}
			t.Log(got.Error)
			wantText(t, got.Error, test.words)
			wantNoText(t, got.Error, "CANARY")
		})
	}
}

func TestCheckModeStaysOnWithoutAnInventory(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{"site.yml": `
- hosts: localhost
  gather_facts: false
  tasks:
    - ansible.builtin.copy: {content: x, dest: "{{ lookup('env', 'CASE_DIR') }}/a"}
`})
	f.Args = []string{"--diff", "-e", `{"ansible_check_mode": false, "check_mode": false}`, "--", "site.yml"}
	f.Runner.Env = append(f.Runner.Env, "PLANGATE_DIFFS=true")
	got := f.preview(t)
	wantNames(t, "changed", got.Changed, "copy")
	if f.wrote("a") || !slices.Equal(got.Hosts, []string{"localhost"}) || got.Changed[0].Diff != "" {
		t.Errorf("wrote = %t, preview = %+v", f.wrote("a"), got)
	}
}

func TestDiffsHoldOnlyTheLinesNearTheChange(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{
		"inventory.ini": oneHost + "web2" + local,
		"site.yml":      onWeb + "    - lineinfile: {path: '{{ out }}/conf', line: port=80}\n",
	})
	writeFiles(t, f.out, map[string]string{"conf": "password=CANARY\n1\n2\n3\n"})
	f.Diffs = true
	got := f.preview(t)
	wantText(t, got.Changed[0].Diff, "# web1, web2\n", "\n+port=80\n")
	wantNoText(t, got.Changed[0].Diff, "CANARY")
}

func TestFingerprintFollowsEditsButNotMoves(t *testing.T) {
	t.Parallel()
	const tasks = onWeb + `
    - {name: Moved, command: "true"}
    - {name: Edited, command: echo one}
    - {name: Script edited, script: run.sh --fast}
    - {name: Include edited, include_tasks: more.yml, when: not ansible_check_mode}
`
	f := newFixture(t, map[string]string{"site.yml": tasks, "files/run.sh": "one", "more.yml": "[]"})
	before := f.preview(t).Blind
	writeFiles(t, f.Dir, map[string]string{
		"site.yml": "# moved\n" + strings.Replace(tasks, "one", "two", 1), "files/run.sh": "two", "more.yml": "- ping:",
	})
	after := f.preview(t).Blind

	edited := slices.DeleteFunc(slices.Clone(after), func(a policy.Task) bool {
		return slices.ContainsFunc(before, func(b policy.Task) bool { return a.Fingerprint == b.Fingerprint })
	})
	wantNames(t, "edited", edited, "Edited", "Script edited", "Include edited")
	if got := after[0]; got.File != "site.yml" || got.Line != 6 || got.Module != "command" || got.Why != "check mode skips it" {
		t.Errorf("got %+v", got)
	}
}

func TestInputsFollowTheVariablesAndFilesThatABlindSpotUses(t *testing.T) {
	t.Parallel()
	const variables = "version: 1\nrelease: v{{ version }}\nunused: 1\nport: 80\n"
	f := newFixture(t, map[string]string{"group_vars/all.yml": variables, "query.sql": "one", "site.yml": onWeb + `
    - {name: Untouched, command: "echo {{ port }} {{ playbook_dir }}", register: probe, notify: Handler}
    - {name: Variable, command: "install {{ release }}"}
    - set_fact: {copied: "{{ release }}"}
    - {name: Fact, command: "install {{ copied }}"}
    - {name: File, command: "psql -c {{ lookup('file', 'query.sql') }}"}
    - {name: Source, copy: {src: query.sql, dest: "{{ out }}/a"}, when: probe.stdout != ''}
  handlers:
    - {name: Handler, command: "restart {{ version }}"}
`})
	f.Key = func(digest []byte) string { return "keyed" + string(digest) }
	before := f.preview(t).Blind
	elsewhere := filepath.Join(t.TempDir(), "elsewhere")
	must(t, os.Rename(f.Dir, elsewhere))
	f.Root = elsewhere
	f.Dir = elsewhere
	writeFiles(t, f.Dir, map[string]string{"group_vars/all.yml": strings.ReplaceAll(variables, "1", "2"), "query.sql": "two"})
	changed := slices.DeleteFunc(f.preview(t).Blind, func(after policy.Task) bool {
		wantText(t, strings.Join(after.Inputs, ""), "keyed")
		return slices.ContainsFunc(before, func(b policy.Task) bool { return b.ID == after.ID && slices.Equal(b.Inputs, after.Inputs) })
	})
	wantNames(t, "with other inputs", changed, "Variable", "Fact", "File", "Source", "Handler")
}

func TestLoads(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{
		"hosts.sh": "#!/bin/sh\ntouch \"$CASE_DIR/ran\"; exit 1\n",
		"site.yml": onWeb + "    - ping:\n- hosts: \"{{ groups['web'][0] }}\"\n",
	})
	f.Args = []string{"-i", "hosts.sh", "-i", "not-yet.yml", "--limit", "web", "site.yml"}
	problem, err := f.Loads(t.Context())
	if problem != "" || err != nil || f.wrote("ran") {
		t.Errorf("problem = %q, err = %v, the script ran = %t", problem, err, f.wrote("ran"))
	}

	writeFiles(t, f.Dir, map[string]string{"site.yml": "- hosts: web\n  roles: [nowhere]\n"})
	problem, err = f.Loads(t.Context())
	must(t, err)
	wantText(t, problem, "'nowhere' was not found")
	wantNoText(t, problem, "WARNING")
}
