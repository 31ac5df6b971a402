package planjson

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/plangate/plangate/policy"
)

// These are terraform-json's types, except that values stay as text until one is needed: they are nearly all of a plan.
// A field that nothing reads is here so that a wrong type in it is refused.
type (
	planResource struct {
		Address         string      `json:"address"`
		PreviousAddress string      `json:"previous_address"`
		ModuleAddress   string      `json:"module_address"`
		Mode            string      `json:"mode"`
		Type            string      `json:"type"`
		Name            string      `json:"name"`
		ProviderName    string      `json:"provider_name"`
		Deposed         string      `json:"deposed"`
		Change          *planChange `json:"change"`
		ActionReason    string      `json:"action_reason"`
	}
	planChange struct {
		Actions         []string         `json:"actions"`
		Before          jsontext.Value   `json:"before"`
		After           jsontext.Value   `json:"after"`
		AfterUnknown    jsontext.Value   `json:"after_unknown"`
		BeforeSensitive jsontext.Value   `json:"before_sensitive"`
		AfterSensitive  jsontext.Value   `json:"after_sensitive"`
		Importing       *planImport      `json:"importing"`
		GeneratedConfig string           `json:"generated_config"`
		ReplacePaths    []jsontext.Value `json:"replace_paths"`
	}
	planImport struct {
		ID      string `json:"id"`
		Unknown bool   `json:"unknown"`
	}
	planInvocation struct {
		Address          string                         `json:"address"`
		Type             string                         `json:"type"`
		Name             string                         `json:"name"`
		ConfigValues     jsontext.Value                 `json:"config_values"`
		ConfigSensitive  jsontext.Value                 `json:"config_sensitive"`
		ProviderName     string                         `json:"provider_name"`
		LifecycleTrigger *tfjson.LifecycleActionTrigger `json:"lifecycle_action_trigger"`
		InvokeTrigger    *tfjson.InvokeActionTrigger    `json:"invoke_action_trigger"`
	}
	// planDeferral is a change or an invocation that is left to a later plan.
	planDeferral struct {
		Resource   planResource   `json:"resource_change"`
		Invocation planInvocation `json:"action_invocation"`
	}
	planVariable struct {
		Value jsontext.Value `json:"value"`
	}
	planDeclaration struct {
		Default     jsontext.Value `json:"default"`
		Description string         `json:"description"`
		Sensitive   bool           `json:"sensitive"`
	}
)

// parsePlanValue keeps numbers as they are written. What is absent, or not JSON, is nil.
func parsePlanValue(text []byte) any {
	value, err := newPlanStream(bytes.NewBuffer(text)).value() // a Buffer is read in place
	if err != nil {
		return nil
	}
	return value
}

// parsePlanMarks is nil for a tree of marks that can have no true in it, as most have not.
func parsePlanMarks(text []byte) any {
	if !bytes.Contains(text, []byte("true")) {
		return nil
	}
	return parsePlanValue(text)
}

// describe adds to c what only the values tell.
func (change *planChange) describe(c *policy.Change) {
	after := parsePlanValue(change.After)
	if fields, remains := after.(map[string]any); remains && change.Before.Kind() == '{' {
		before, _ := parsePlanValue(change.Before).(map[string]any)
		unknown, _ := parsePlanMarks(change.AfterUnknown).(map[string]any)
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
		case !reflect.DeepEqual(before[name], after[name]), anyPlanMark(unknown[name]):
			edited = append(edited, name)
		}
	}
	return append(edited, computed...)
}

// anyPlanMark reports whether a tree of marks has a true in it.
func anyPlanMark(marks any) bool {
	switch marks := marks.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(marks)), anyPlanMark)
	case []any:
		return slices.ContainsFunc(marks, anyPlanMark)
	default:
		return marks == true
	}
}

// forcingAttributes keeps the first step of each path, since the later ones may be keys of a sensitive map.
func forcingAttributes(paths []jsontext.Value) []string {
	var names []string
	for _, path := range paths {
		if steps, _ := parsePlanValue(path).([]any); len(steps) > 0 {
			if name, ok := steps[0].(string); ok {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
