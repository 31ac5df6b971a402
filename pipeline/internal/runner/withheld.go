package runner

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/sandbox"
)

var (
	// namesCredentials matches the variables whose file or folder holds credentials, whatever its mode.
	namesCredentials = regexp.MustCompile(`(?i)KEY|CREDENTIAL|TOKEN|SECRET|PASS|KUBE_?CONFIG|^(AZURE_CONFIG_DIR|CLOUDSDK_CONFIG)$`)
	absolutePath     = regexp.MustCompile(`(?:^|[\s"'=@:])(/[^\s"':,]+)`)

	// roleCache is where the AWS command leaves the keys of a role that it has taken. Only an apply can write there.
	roleCache = []string{".aws/cli/cache"}
	// logins are where the tools look for credentials in a home folder.
	logins = []string{
		".ssh/*", ".aws", ".azure", ".config/gcloud", ".config/gh", ".config/sops", ".docker", ".git-credentials", ".gnupg", ".kube", ".netrc", ".pgpass",
		".terraform.d/credentials.tfrc.json", ".terraformrc", ".tofurc", ".vault-token", ".ansible/galaxy_token",
	}
	// sshSettings are no secret, and ssh reads them whatever HOME says.
	sshSettings = regexp.MustCompile(`/\.ssh/(config|known_hosts)[^/]*$`)
)

// withheld returns the files on the server that hold credentials of a later phase than the session's: those of any
// apply and, for unmerged code, those of any merged code. What the session's own settings name is left out.
func (s *Session) withheld(environments []*catalog.Environment, homes []string) []string {
	var paths []string
	for _, env := range environments {
		paths = append(paths, keyFiles(env.Apply.Env, env.ToolSecrets.ForApply)...)
		if s.unmerged {
			paths = slices.Concat(paths, keyFiles(env.ToolSecrets.Variables), secretInputs(env))
		}
	}
	paths = append(paths, inHomes(homes, roleCache)...)
	if s.unmerged {
		paths = append(paths, inHomes(homes, logins)...)
	}
	needed := s.namedPaths()
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil || sshSettings.MatchString(path) || sandbox.HoldsAny(path, needed)
	})
}

// namedPaths returns those that the settings give this session's tools before any approval.
func (s *Session) namedPaths() (paths []string) {
	own := s.env.ToolSecrets.ForPulls
	if !s.unmerged {
		own = s.env.ToolSecrets.Credentials
		paths = secretInputs(s.env)
	}
	inherited := []string{os.Getenv("PATH"), os.Getenv("TF_CLI_CONFIG_FILE")}
	texts := slices.Concat(inherited, Environ(s.env.Env), Environ(own.Variables), Environ(own.BackendConfig))
	if a := s.env.Ansible; a != nil {
		texts = append(texts, a.Args...)
	}
	return append(paths, pathsIn(strings.Join(texts, " "))...)
}

// keyFiles returns the paths in these variables that look like credentials, by the variable's name or the file's mode.
func keyFiles(layers ...map[string]string) (paths []string) {
	for _, variables := range layers {
		for name, value := range variables {
			paths = append(paths, slices.DeleteFunc(pathsIn(value), func(path string) bool {
				return !looksLikeCredentials(name, path)
			})...)
		}
	}
	return paths
}

func looksLikeCredentials(variable, path string) bool {
	const othersRead = 0o004
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return false
	case info.IsDir():
		return namesCredentials.MatchString(variable)
	default:
		return info.Mode().IsRegular() && (info.Mode()&othersRead == 0 || namesCredentials.MatchString(variable))
	}
}

// secretInputs are the var files and the vault password that are on the server, where they lie because they are secret.
func secretInputs(env *catalog.Environment) (paths []string) {
	if t := env.Terraform; t != nil {
		paths = append(paths, t.VarFiles...)
	}
	if a := env.Ansible; a != nil {
		paths = append(paths, a.VaultPasswordFile)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

func inHomes(homes, patterns []string) (paths []string) {
	for _, home := range homes {
		for _, pattern := range patterns {
			found, _ := filepath.Glob(filepath.Join(home, pattern)) // the patterns are well formed
			paths = append(paths, found...)
		}
	}
	return paths
}

func pathsIn(text string) (paths []string) {
	for _, match := range absolutePath.FindAllStringSubmatch(text, -1) {
		paths = append(paths, filepath.Clean(match[1]))
	}
	return paths
}
