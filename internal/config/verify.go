package config

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// VerifyCheck is a command that says whether an apply has worked. Its JSON is part of every digest.
type VerifyCheck struct {
	Name     string   `yaml:"name" json:"name"`
	Run      []string `yaml:"run" json:"run"`
	Dir      RepoPath `yaml:"dir" json:"dir,omitempty"`
	Tries    int      `yaml:"tries" json:"tries"`
	Interval Duration `yaml:"interval" json:"interval"`
	Timeout  Duration `yaml:"timeout" json:"timeout"`
}

// The environment's next run, which may be the rollback, waits for the checks, so they get little time.
func (v *VerifyCheck) setDefaults() {
	*v = VerifyCheck{Tries: 3, Interval: Duration(10 * time.Second), Timeout: Duration(2 * time.Minute)}
}

func (e *Environment) checkVerify(where lines, at string) error {
	for i, check := range e.Verify {
		key := fmt.Sprintf("%s.verify[%d]", at, i)
		switch {
		case strings.TrimSpace(check.Name) == "":
			return where.mistake(key, "a check needs a name")
		case slices.ContainsFunc(e.Verify[:i], func(other VerifyCheck) bool { return other.Name == check.Name }):
			return where.mistake(key, "%s is listed twice", check.Name)
		case len(check.Run) == 0:
			return where.mistake(key, "a check needs run: [PROGRAM, ARG…]")
		case check.Tries < 1:
			return where.mistake(key+".tries", "this must be 1 or more")
		case check.Timeout <= 0:
			return where.mistake(key+".timeout", "this must be longer than 0")
		}
		if err := checkCommand(check.Run, where, key+".run"); err != nil {
			return err
		}
	}
	e.Rules.Verify = len(e.Verify) > 0
	e.Rules.Soak = time.Duration(e.Soak)
	return nil
}
