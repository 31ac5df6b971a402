package runner

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/catalog"
)

func TestWhichFilesAreWithheldFromAPreview(t *testing.T) {
	top := t.TempDir()
	for name, mode := range map[string]os.FileMode{
		"apply.json": 0o644, "apply_ssh": 0o600, "azure/token": 0o600, "ca.pem": 0o644, "shared.json": 0o600, "preview.json": 0o644,
		"prod.tfvars": 0o644, "vault": 0o644, "home/.aws/cli/cache/role.json": 0o600, "home/.netrc": 0o600, "home/notes": 0o600,
		"home/.ssh/id_ed25519": 0o600, "home/.ssh/known_hosts": 0o600, "home/.ssh/for_pulls": 0o600,
	} {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, mode); err != nil {
			t.Fatal(err)
		}
		if err := os.Chmod(path, mode); err != nil {
			t.Fatal(err)
		}
	}
	prod := &catalog.Environment{Environment: &config.Environment{}}
	prod.Env = map[string]string{"KUBECONFIG": top + "/shared.json"}
	prod.Terraform = &config.Terraform{VarFiles: []string{top + "/prod.tfvars", "in-the-repository.tfvars"}}
	prod.Ansible = &config.Ansible{VaultPasswordFile: top + "/vault"}
	prod.Apply.Env = map[string]string{
		"GOOGLE_APPLICATION_CREDENTIALS": top + "/apply.json", "KUBECONFIG": top + "/shared.json", "AWS_CA_BUNDLE": top + "/ca.pem",
		"GIT_SSH_COMMAND": "ssh -i " + top + "/apply_ssh -F /dev/null", "DEPLOY_TO": top + "/home",
	}
	prod.ToolSecrets.Variables = map[string]string{"GOOGLE_APPLICATION_CREDENTIALS": top + "/preview.json"}
	prod.ToolSecrets.ForPulls.Variables = map[string]string{"ANSIBLE_PRIVATE_KEY_FILE": top + "/home/.ssh/for_pulls"}
	stg := &catalog.Environment{Environment: &config.Environment{}}
	stg.ToolSecrets.ForApply = map[string]string{"AZURE_CONFIG_DIR": top + "/azure"}

	const fromPreviews = "apply.json apply_ssh azure home/.aws/cli/cache"
	for unmerged, want := range map[bool]string{
		false: fromPreviews,
		true:  fromPreviews + " home/.aws home/.netrc home/.ssh/id_ed25519 preview.json prod.tfvars vault",
	} {
		s := &Session{env: prod, unmerged: unmerged}
		got := strings.Join(s.withheld([]*catalog.Environment{prod, stg}, []string{top + "/home"}), " ")
		if got = strings.ReplaceAll(got, top+"/", ""); !slices.Equal(strings.Fields(got), slices.Sorted(strings.FieldsSeq(want))) {
			t.Errorf("unmerged = %t: got %s", unmerged, got)
		}
	}
}
