package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/plangate/plangate/policy/planjson"
)

// State is what the gate needs to know of Terraform's state.
type State struct {
	Lineage   string // empty if there is no state yet
	Resources int    // managed instances
	Outputs   map[string]Output
}

// Output is a root output as of the last apply.
type Output struct {
	Value     json.RawMessage `json:"value"`
	Sensitive bool            `json:"sensitive"`
}

// stateFile is version 4 of the format, which both engines write.
type stateFile struct {
	Version   int               `json:"version"`
	Lineage   string            `json:"lineage"`
	Outputs   map[string]Output `json:"outputs"`
	Resources []struct {
		Mode      string `json:"mode"`
		Type      string `json:"type"`
		Name      string `json:"name"`
		Instances []struct {
			Attributes     json.RawMessage `json:"attributes"`
			SensitivePaths [][]pathStep    `json:"sensitive_attributes"`
		} `json:"instances"`
	} `json:"resources"`
}

// pathStep holds an attribute's name, or a typed map key or list index.
type pathStep struct {
	Value json.RawMessage `json:"value"`
}

// State reads the current state, and adds its secret outputs and attributes to Mask.
func (r Root) State(ctx context.Context) (State, error) {
	var file stateFile
	err := r.query(ctx, "state pull", nil, func(text io.Reader) error {
		err := json.NewDecoder(text).Decode(&file)
		switch {
		case errors.Is(err, io.EOF): // no state yet
		case err != nil || file.Version != 4:
			return errors.New("the state is not JSON of version 4, which is what plangate reads")
		}
		return nil
	})
	if err != nil {
		return State{}, err
	}

	state := State{Lineage: file.Lineage, Outputs: file.Outputs}
	for name, output := range file.Outputs {
		planjson.NamedValues(name, output.Value, r.Mask)
		if output.Sensitive {
			planjson.SensitiveValues(output.Value, r.Mask.AddMarked)
		}
	}
	for _, resource := range file.Resources {
		r.Mask.AddAddress(resource.Type + "." + resource.Name)
		if resource.Mode == "managed" {
			state.Resources += len(resource.Instances)
		}
		for _, instance := range resource.Instances {
			planjson.NamedValues("", instance.Attributes, r.Mask)
			for _, path := range instance.SensitivePaths {
				planjson.SensitiveValues(follow(instance.Attributes, path), r.Mask.AddMarked)
			}
		}
	}
	return state, nil
}

// follow returns the value at the end of path, or all of the last one that it could reach.
func follow(value json.RawMessage, path []pathStep) json.RawMessage {
	for _, step := range path {
		var (
			name   string
			fields map[string]json.RawMessage
			index  int
			list   []json.RawMessage
		)
		key := untyped(step.Value)
		switch {
		case json.Unmarshal(key, &name) == nil && json.Unmarshal(value, &fields) == nil && fields[name] != nil:
			value = untyped(fields[name])
		case json.Unmarshal(key, &index) == nil && json.Unmarshal(value, &list) == nil && 0 <= index && index < len(list):
			value = untyped(list[index])
		default:
			return value
		}
	}
	return value
}

// untyped unwraps the {"value": …, "type": …} in which state keeps a value whose type is not in the schema.
func untyped(value json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(value, &fields) == nil && len(fields) == 2 && fields["type"] != nil && fields["value"] != nil {
		return fields["value"]
	}
	return value
}

// ErroredState returns the file in which Terraform left a state that its backend would not take.
// It is the only record of what that apply did.
func (r Root) ErroredState() (path string, ok bool) {
	path = filepath.Join(r.WorkDir(), "errored.tfstate")
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	return path, true
}
