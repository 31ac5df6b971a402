package deploy_test

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/plangate/plangate/internal/config"
)

func textOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// capture expects the pattern on exactly one line of the file, and returns its group.
func capture(t *testing.T, path, pattern string) string {
	t.Helper()
	found := regexp.MustCompile(`(?m)^`+pattern+`$`).FindAllStringSubmatch(textOf(t, path), -1)
	if len(found) != 1 {
		t.Fatalf("%s has %d lines that match %s, want 1", path, len(found), pattern)
	}
	return found[0][1]
}

// exampleConfig leaves drain at its default.
func exampleConfig(t *testing.T) *config.Config {
	t.Helper()
	c, err := config.Load("../docs/example/plangate.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantTimeToDrain(t *testing.T, setting, timeout string) {
	t.Helper()
	// The package is the pipeline's own, so its constant cannot be imported.
	grace, _ := strconv.Atoi(capture(t, "../pipeline/internal/proc/proc.go", `const defaultGrace = (\d+) \* time\.Minute`))
	needed := time.Duration(exampleConfig(t).Drain) + time.Duration(grace)*time.Minute
	if got, err := time.ParseDuration(timeout); err != nil || got <= needed {
		t.Errorf("%s is %q, and must be more than the %s of drain and grace", setting, timeout, needed)
	}
}

func TestTheUnitLetsAnApplyDrain(t *testing.T) {
	const unit = "systemd/plangate.service"
	wantTimeToDrain(t, "TimeoutStopSec", capture(t, unit, `TimeoutStopSec=(\d+m)in`))
	for key, want := range map[string]string{"KillMode": "mixed", "ExitType": "cgroup", "OOMPolicy": "continue"} {
		if got := capture(t, unit, key+`=(.*)`); got != want {
			t.Errorf("%s=%s can kill Terraform before it saves state; want %s", key, got, want)
		}
	}
	if writable := "/var/lib/" + capture(t, unit, `StateDirectory=(\S+).*`); writable != exampleConfig(t).DataDir {
		t.Errorf("the unit makes %s writable, which is not the manual's data_dir", writable)
	}
}

func TestContainersLetAnApplyDrainAndKeepTheirData(t *testing.T) {
	wantTimeToDrain(t, "stop_grace_period", capture(t, "docker/node.yaml", `    stop_grace_period: (.*)`))
	if got := capture(t, "docker/Dockerfile", `ENTRYPOINT (.*)`); got != `["tini", "--", "plangate"]` {
		t.Errorf("the entry point %s may not signal plangate alone", got)
	}
	isDataDir := func(volume string) bool { return strings.HasSuffix(volume, ":"+exampleConfig(t).DataDir) }
	for file, nodes := range map[string][]string{"compose.yaml": {"plangate"}, "compose.postgres.yaml": {"plangate", "worker"}} {
		var compose struct {
			Services map[string]struct {
				Extends struct{ File string }
				Volumes []string
			}
		}
		if err := yaml.Unmarshal([]byte(textOf(t, "docker/"+file)), &compose); err != nil {
			t.Fatal(err)
		}
		for _, name := range nodes {
			if node := compose.Services[name]; node.Extends.File != "node.yaml" || !slices.ContainsFunc(node.Volumes, isDataDir) {
				t.Errorf("%s in %s must extend node.yaml and keep data_dir in a volume: %+v", name, file, node)
			}
		}
	}
}

func TestTheUnitAllowsTheSandboxsSystemCalls(t *testing.T) {
	const want = "\nSystemCallFilter=landlock_create_ruleset landlock_add_rule landlock_restrict_self\n"
	if !strings.Contains(textOf(t, "systemd/plangate.service"), want) {
		t.Errorf("the unit lacks %q", want)
	}
}
