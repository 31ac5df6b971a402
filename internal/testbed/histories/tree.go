package histories

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Mark is the number of an edit.
type Mark int

// SharedFile is always read by the playbook, and sometimes by the root.
const SharedFile = "ansible/shared.txt"

// Tree is the repository at one commit.
type Tree struct {
	Root        File
	Modules     []Module
	Shared      []Mark
	ReadsShared bool
}

// File is the one file of a Terraform folder.
type File struct {
	Dir   string
	Marks []Mark
}

// Module is a folder that the root may or may not call.
type Module struct {
	File
	Used bool
}

// Infrastructure is the marks that each tool has put there, sorted.
type Infrastructure struct{ Terraform, Ansible []Mark }

func (t Tree) clone() Tree {
	t.Modules = slices.Clone(t.Modules)
	return t
}

// Path is where the file is in the repository.
func (f File) Path() string { return f.Dir + "/main.tf" }

// Applied is what the infrastructure holds once both tools have applied the tree.
func (t Tree) Applied() Infrastructure {
	marks := slices.Clone(t.Root.Marks)
	for _, m := range t.Modules {
		if m.Used {
			marks = append(marks, m.Marks...)
		}
	}
	if t.ReadsShared {
		marks = append(marks, t.Shared...)
	}
	slices.Sort(marks)
	return Infrastructure{Terraform: marks, Ansible: t.Shared}
}

func (i Infrastructure) marks() []Mark { return slices.Concat(i.Terraform, i.Ansible) }

// Equal compares the marks.
func (i Infrastructure) Equal(other Infrastructure) bool {
	return slices.Equal(i.Terraform, other.Terraform) && slices.Equal(i.Ansible, other.Ansible)
}

// Files returns the content of each path. The root also needs a backend, which is the caller's to add.
func (t Tree) Files() map[string]string {
	root := holding("root", fmt.Sprintf("%q", text(t.Root.Marks)))
	files := map[string]string{SharedFile: text(t.Shared)}
	for i, m := range t.Modules {
		files[m.Path()] = holding(fmt.Sprint("module", i), fmt.Sprintf("%q", text(m.Marks)))
		if m.Used {
			root += fmt.Sprintf("module \"m%d\" { source = \"../%s\" }\n", i, m.Dir)
		}
	}
	if t.ReadsShared {
		root += holding("shared", `file("../`+SharedFile+`")`)
	}
	files[t.Root.Path()] = root
	return files
}

// holding has enough lines that Git knows the file again after an edit.
func holding(name, value string) string {
	return fmt.Sprintf("# The input of %s holds a mark for each edit.\n# Tests read it from the state.\n"+
		"resource \"terraform_data\" %[1]q {\n  input = %s\n}\n", name, value)
}

func text(marks []Mark) string { return strings.Trim(fmt.Sprint(marks), "[]") }

// ReadMarks parses what the tools copied, and sorts it.
func ReadMarks(copied string) (marks []Mark) {
	for word := range strings.FieldsSeq(copied) {
		if n, err := strconv.Atoi(word); err == nil {
			marks = append(marks, Mark(n))
		}
	}
	slices.Sort(marks)
	return marks
}
