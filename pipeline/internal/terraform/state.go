package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/planjson"
)

// State is what the gate needs to know of Terraform's state.
type State struct {
	Lineage   string // empty if there is no state yet
	Serial    int64
	Resources int      // managed instances
	Addresses []string // of all instances, unmasked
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
	Serial    int64             `json:"serial"`
	Outputs   map[string]Output `json:"outputs"`
	Resources []struct {
		Module    string `json:"module"`
		Mode      string `json:"mode"`
		Type      string `json:"type"`
		Name      string `json:"name"`
		Instances []struct {
			Key            json.RawMessage `json:"index_key"`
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
func (r Root) State(ctx context.Context) (state State, err error) {
	err = r.query(ctx, "state pull", nil, func(text io.Reader) (err error) {
		state, err = r.ReadState(text)
		return err
	})
	return state, err
}

// Version tells this writing of the state from others.
func (s State) Version() policy.StateVersion {
	return policy.StateVersion{Serial: s.Serial, Resources: s.Resources}
}

// ReadState is State for the text of a state file.
func (r Root) ReadState(text io.Reader) (State, error) {
	var file stateFile
	switch err := json.NewDecoder(text).Decode(&file); {
	case errors.Is(err, io.EOF): // no state yet
	case err != nil || file.Version != 4:
		return State{}, errors.New("the state is not JSON of version 4, which is what plangate reads")
	}

	state := State{Lineage: file.Lineage, Serial: file.Serial, Outputs: file.Outputs}
	for name, output := range file.Outputs {
		planjson.NamedValues(name, output.Value, r.Mask)
		if output.Sensitive {
			planjson.SensitiveValues(output.Value, r.Mask.AddMarked)
		}
	}
	for _, resource := range file.Resources {
		r.Mask.AddAddress(resource.Type + "." + resource.Name)
		address := resource.Type + "." + resource.Name
		if resource.Mode == "managed" {
			state.Resources += len(resource.Instances)
		} else {
			address = resource.Mode + "." + address
		}
		address = strings.TrimPrefix(resource.Module+"."+address, ".")
		for _, instance := range resource.Instances {
			state.Addresses = append(state.Addresses, address+inBrackets(instance.Key))
			planjson.NamedValues("", instance.Attributes, r.Mask)
			for _, path := range instance.SensitivePaths {
				planjson.SensitiveValues(follow(instance.Attributes, path), r.Mask.AddMarked)
			}
		}
	}
	return state, nil
}

// inBrackets writes an instance key as an address has it, where JSON would escape characters such as <.
func inBrackets(key json.RawMessage) string {
	var text string
	switch {
	case len(key) == 0:
		return ""
	case json.Unmarshal(key, &text) == nil:
		return "[" + strconv.Quote(text) + "]"
	default:
		return "[" + string(key) + "]"
	}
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
