package scaffold

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/plangate/plangate/internal/config"
)

// files maps paths to their content. Content of the form "-> TARGET" makes a link.
type files map[string]string

const (
	withBackend = "terraform {\n  backend \"s3\" {\n    bucket = \"state\"\n  }\n}\n"
	resource    = "resource \"terraform_data\" \"a\" {}\n"
	playbook    = "---\n- name: Configure\n  hosts: all\n  roles: [web]\n"
	hosts       = "[web]\nweb1\n"
)

func calls(source string) string { return "module \"m\" {\n  source = \"" + source + "\"\n}\n" }

type testClone struct {
	*testing.T
	dir string
}

func TestMain(m *testing.M) {
	// A developer's own settings, such as insteadOf or signing, must not reach git.
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1"} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// newClone returns a clone of acme/infra, with one commit by someone whose login is not known.
func newClone(t *testing.T, tracked files) testClone {
	t.Helper()
	c := testClone{t, t.TempDir()}
	c.git("init", "--quiet", "--template=", "--initial-branch=main")
	c.git("remote", "add", "origin", "git@github.com:acme/infra.git")
	c.write(tracked)
	c.git("add", "--all")
	c.commitAs("mika@example.com")
	return c
}

func (c testClone) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c testClone) git(args ...string) {
	c.Helper()
	if out, err := exec.Command("git", append([]string{"-C", c.dir}, args...)...).CombinedOutput(); err != nil {
		c.Fatalf("git %q: %v\n%s", args, err, out)
	}
}

func (c testClone) commitAs(email string) {
	c.Helper()
	c.git("-c", "user.name=Someone", "-c", "user.email="+email, "commit", "--quiet", "--allow-empty", "--message=Change")
}

func (c testClone) write(all files) {
	c.Helper()
	for name, content := range all {
		file := filepath.Join(c.dir, name)
		c.must(os.MkdirAll(filepath.Dir(file), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			c.must(os.Symlink(target, file))
		} else {
			c.must(os.WriteFile(file, []byte(content), 0o644))
		}
	}
}

// outcome is a draft as it was written, and as it loads.
type outcome struct {
	*config.Config
	text     string
	warnings []string
}

// survey also holds what it writes to the schema that editors are given.
func (c testClone) survey() outcome {
	c.Helper()
	draft, err := Take(c.Context(), c.dir)
	c.must(err)
	var text strings.Builder
	c.must(draft.Write(&text, "/var/lib/plangate"))
	file := filepath.Join(c.TempDir(), "plangate.yaml")
	c.must(os.WriteFile(file, []byte(text.String()), 0o600))
	loaded, err := config.Load(file)
	if err != nil {
		c.Fatalf("%v\n%s", err, &text)
	}
	schema, err := jsonschema.NewCompiler().Compile("../../deploy/" + SchemaFile)
	c.must(err)
	var value any
	c.must(yaml.Unmarshal([]byte(text.String()), &value))
	c.must(schema.Validate(value))
	return outcome{loaded, text.String(), draft.Warnings}
}

func (c testClone) wantWarnings(got []string, want ...string) {
	c.Helper()
	matches := len(got) == len(want)
	for i := 0; matches && i < len(want); i++ {
		matches = strings.Contains(got[i], want[i])
	}
	if !matches {
		c.Errorf("the warnings are\n%s\nwant ones that say %q", strings.Join(got, "\n"), want)
	}
}
