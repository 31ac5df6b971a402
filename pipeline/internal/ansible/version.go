package ansible

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/plangate/plangate/pipeline/internal/proc"
)

const oldestMinor = 14 // of ansible-core 2

// The first line is "ansible-playbook [core 2.14.18]", or "ansible-playbook 2.9.27" from before ansible-core.
var versionLine = regexp.MustCompile(`^\S+ (?:\[core )?((\d+)\.(\d+)[\w.]*)`)

// Version returns ansible-core's version, or an error if it does not run or is too old.
func (p Playbook) Version(ctx context.Context) (string, error) {
	const install = "install ansible-core 2.14 or newer, such as with `pipx install ansible-core`"
	var stdout []byte
	env := append(p.baseEnv(), "ANSIBLE_HOME="+p.Scratch)
	end, err := p.execute(ctx, &stdout, proc.Command{Path: p.Binary, Args: []string{"--version"}, Env: env})
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, install)
	}
	found := versionLine.FindStringSubmatch(string(stdout))
	if end.status != 0 || found == nil {
		return "", fmt.Errorf("%s does not give its version (%s): %s", p.Binary, end.explanation(), install)
	}
	major, _ := strconv.Atoi(found[2]) // digits
	minor, _ := strconv.Atoi(found[3])
	if major < 2 || major == 2 && minor < oldestMinor {
		return "", fmt.Errorf("%s is version %s: %s", p.Binary, found[1], install)
	}
	return found[1], nil
}
