package tfconfig

import "path"

// versionFiles are those of tfenv, tenv, mise and asdf. Within a folder, the first that pins an engine counts.
var versionFiles = []string{
	".terraform-version", ".opentofu-version", ".terragrunt-version",
	".mise.toml", "mise.toml", ".mise/config.toml", "mise/config.toml", ".config/mise.toml", ".config/mise/config.toml",
	".tool-versions",
}

// VersionFiles returns where a root's engine may be pinned, from its own folder up to the top of the repository.
func VersionFiles(dir string) (paths []string) {
	for ; ; dir = path.Dir(dir) {
		for _, name := range versionFiles {
			paths = append(paths, path.Join(dir, name))
		}
		if dir == path.Dir(dir) {
			return paths
		}
	}
}
