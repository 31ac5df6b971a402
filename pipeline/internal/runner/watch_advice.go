package runner

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	missingFile = regexp.MustCompile(`(?i)no such file|no file exists|could not (find|be found)|(was )?not found|unable to retrieve file`)
	// mentionedPath matches what is quoted, a line that is one absolute path, or a word with a slash or an extension.
	mentionedPath = regexp.MustCompile(`(?m)"[^"\n]+"|'[^'\n]+'|^\s*/[^:\n]+$|[^\s"':,()]*[/.][^\s"':,()]*[^\s"':,().]`)
)

// watchAdvice is for an error about a file that the repository has and the workspace lacks. Otherwise it is empty.
func (s *Session) watchAdvice(problem string) string {
	if s.inRepository == nil || !missingFile.MatchString(problem) {
		return ""
	}
	var folders []string
	if t := s.env.Terraform; t != nil {
		folders = append(folders, s.path(t.Dir, "."))
	}
	if a := s.env.Ansible; a != nil {
		folders = append(folders, s.path(a.Dir, "."))
	}
	if name := leftOut(problem, s.workspace, folders, s.inRepository); name != "" {
		return name + " is in the repository, but the workspace holds only watched paths: add it to `watch`."
	}
	return ""
}

// leftOut returns the first such path in a tool's words. A relative one starts at one of the folders.
func leftOut(problem, workspace string, folders []string, inRepository func(string) bool) string {
	for _, mention := range mentionedPath.FindAllString(problem, -1) {
		for _, folder := range folders {
			path := strings.Trim(mention, "\"' \t\n")
			if !filepath.IsAbs(path) {
				path = filepath.Join(folder, path)
			}
			name, err := filepath.Rel(workspace, path)
			if _, absent := os.Lstat(path); absent != nil && err == nil && inRepository(name) {
				return name
			}
		}
	}
	return ""
}
