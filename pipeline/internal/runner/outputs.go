package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/ansible"
)

// lackingOutput is a Terraform output that Ansible needs and cannot have.
type lackingOutput struct {
	name  string
	why   string
	empty bool // as it would be before the apply that creates the hosts
}

func (l *lackingOutput) Error() string { return fmt.Sprintf("Terraform's output %q %s", l.name, l.why) }

// withOutputs gives the playbook its inventory and files from the outputs as last read, for as long as use runs.
func (s *Session) withOutputs(pb ansible.Playbook, use func(ansible.Playbook) error) (err error) {
	a := s.env.Ansible
	learnVariables(s.mask, pb)
	pb.Secret = s.mask.AddMarked // a vault holds plain settings too
	if a.InventoryFromOutput != "" {
		file, err := s.writeInventory(a.InventoryFromOutput)
		if err != nil {
			return err
		}
		pb.Args = append(slices.Clone(pb.Args), "--inventory="+file)
	}
	// Through a Root, since the repository may have a link where the file is to go.
	root, err := os.OpenRoot(s.workspace)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range slices.Sorted(maps.Keys(a.FilesFromOutputs)) {
		content, lack := s.output(a.FilesFromOutputs[file])
		if lack != nil {
			return lack
		}
		name, _ := a.Dir.Join(file)
		defer func() { err = errors.Join(err, removeIfThere(root, name)) }()
		if err := writePrivate(root, name, content); err != nil {
			return fmt.Errorf("files_from_outputs: %w", err)
		}
	}
	return use(pb)
}

func (s *Session) output(name string) (json.RawMessage, error) {
	output, ok := s.state.Outputs[name]
	if !ok {
		return nil, &lackingOutput{name: name, why: "does not exist.", empty: true}
	}
	return output.Value, nil
}

func (s *Session) writeInventory(name string) (file string, err error) {
	value, err := s.output(name)
	if err != nil {
		return "", err
	}
	inventory, hosts, err := ansible.Inventory(name, value)
	if err != nil {
		return "", &lackingOutput{name: name, why: "is not an inventory: " + err.Error()}
	}
	if hosts == 0 && len(s.env.Ansible.Inventory) == 0 {
		return "", &lackingOutput{name: name, why: "lists no host.", empty: true}
	}
	file = filepath.Join(s.scratch, "inventory.yml")
	return file, os.WriteFile(file, inventory, 0o600)
}

// outputText gives a string output as it is, and any other as JSON.
func outputText(value json.RawMessage) string {
	if text := ""; json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

func writePrivate(root *os.Root, name string, value json.RawMessage) error {
	if err := errors.Join(root.MkdirAll(path.Dir(name), 0o700), removeIfThere(root, name)); err != nil {
		return err
	}
	return root.WriteFile(name, []byte(outputText(value)), 0o600)
}

func removeIfThere(root *os.Root, name string) error {
	if err := root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
