package planjson

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/plangate/plangate/policy"
)

// These are terraform-json's types, except that values stay as text until one is needed: they are nearly all of a plan.
// The fields declared here hide the embedded ones of the same name.
type (
	planResource struct {
		tfjson.ResourceChange
		Index  rawValue    `json:"index"`
		Change *planChange `json:"change"`
	}
	// planChange cannot embed tfjson.Change, whose tag `before,` the decoder refuses.
	planChange struct {
		Actions         tfjson.Actions    `json:"actions"`
		Importing       *tfjson.Importing `json:"importing"`
		GeneratedConfig string            `json:"generated_config"` // only so that a wrong type is refused
		Before          rawValue          `json:"before"`
		After           rawValue          `json:"after"`
		AfterUnknown    rawMarks          `json:"after_unknown"`
		BeforeSensitive rawMarks          `json:"before_sensitive"`
		AfterSensitive  rawMarks          `json:"after_sensitive"`
		ReplacePaths    []jsontext.Value  `json:"replace_paths"`
	}
	planInvocation struct {
		tfjson.ActionInvocation
		ConfigValues    rawValue `json:"config_values"`
		ConfigSensitive rawMarks `json:"config_sensitive"`
	}
	// planDeferral is a change or an invocation that is left to a later plan.
	planDeferral struct {
		Resource   planResource   `json:"resource_change"`
		Invocation planInvocation `json:"action_invocation"`
	}
	planVariable struct {
		Value rawValue `json:"value"`
	}
	planDeclaration struct {
		tfjson.ConfigVariable
		Default rawValue `json:"default"`
	}
)

// rawValue is JSON that is not decoded yet. As a string, it can be searched and cut up without another copy.
type rawValue string

func (v *rawValue) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	text, err := in.ReadValue()
	*v = rawValue(text)
	return err
}

// rawMarks is a tree of marks as JSON. It is empty for one that can have no true in it, as most have not.
type rawMarks string

func (m *rawMarks) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	text, err := in.ReadValue()
	*m = ""
	if bytes.Contains(text, []byte("true")) {
		*m = rawMarks(text)
	}
	return err
}

// parseValue keeps numbers as they are written. What is absent, or not JSON, is nil.
func parseValue[Text ~string | ~[]byte](text Text) any {
	if len(text) == 0 {
		return nil
	}
	value, err := newStream(bytes.NewBuffer([]byte(text))).value() // a Buffer is read in place
	if err != nil {
		return nil
	}
	return value
}

// actions keeps those that terraform-json does not know too, since the gate blocks them.
func (change *planChange) actions() []string {
	words := make([]string, len(change.Actions))
	for i, action := range change.Actions {
		words[i] = string(action)
	}
	return words
}

// describe adds to c what only the values tell.
func (change *planChange) describe(c *policy.Change) {
	after := parseValue(change.After)
	if fields, remains := after.(map[string]any); remains && strings.HasPrefix(string(change.Before), "{") {
		before, _ := parseValue(change.Before).(map[string]any)
		unknown, _ := parseValue(change.AfterUnknown).(map[string]any)
		c.Attributes = changedAttributes(before, fields, unknown)
	}
	c.ForcedBy = forcingAttributes(change.ReplacePaths)
	values, _ := json.Marshal(after) // it came from JSON
	c.Values = fmt.Sprintf("%x", sha256.Sum256(values))
}

// changedAttributes puts those known only after the apply last, since they are mostly consequences of the others.
func changedAttributes(before, after, unknown map[string]any) []string {
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)), slices.Collect(maps.Keys(unknown)))
	slices.Sort(names)
	var edited, computed []string
	for _, name := range slices.Compact(names) {
		switch {
		case unknown[name] == true:
			computed = append(computed, name)
		case !reflect.DeepEqual(before[name], after[name]), anyMark(unknown[name]):
			edited = append(edited, name)
		}
	}
	return append(edited, computed...)
}

// anyMark reports whether a tree of marks has a true in it.
func anyMark(marks any) bool {
	switch marks := marks.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(marks)), anyMark)
	case []any:
		return slices.ContainsFunc(marks, anyMark)
	default:
		return marks == true
	}
}

// forcingAttributes keeps the first step of each path, since the later ones may be keys of a sensitive map.
func forcingAttributes(paths []jsontext.Value) []string {
	var names []string
	for _, path := range paths {
		if steps, _ := parseValue(path).([]any); len(steps) > 0 {
			if name, ok := steps[0].(string); ok {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
