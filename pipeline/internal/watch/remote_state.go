package watch

import (
	"maps"
	"slices"

	"github.com/plangate/plangate/internal/tfconfig"
)

// RemoteState is a state that terraform_remote_state may read. It lacks the settings that only a run can tell.
type RemoteState struct {
	Backend   string
	Workspace string
	Settings  map[string]string
}

// noteRemoteState notes each choice of the block's arguments.
func (m *module) noteRemoteState(b *tfconfig.Block, arguments value) {
	const maxChoices = 256
	if b.Kind != "data" || len(b.Labels) == 0 || b.Labels[0] != "terraform_remote_state" {
		return
	}
	known := func(v value) []string { return slices.DeleteFunc(v.texts(), hasGap) }
	choices := []map[string]string{{}}
	for _, setting := range m.entries(m.get(arguments, "config")) {
		var wider []map[string]string
		for _, text := range known(setting.value) {
			for _, choice := range choices {
				choice = maps.Clone(choice)
				choice[setting.key] = text
				wider = append(wider, choice)
			}
		}
		if len(wider) > 0 && m.spend(len(wider)) {
			choices = wider[:min(len(wider), maxChoices)]
		}
	}
	workspaces := []string{""}
	if b.Argument("workspace") != nil {
		workspaces = known(m.get(arguments, "workspace"))
	}
	for _, backend := range known(m.get(arguments, "backend")) {
		for _, workspace := range workspaces {
			for _, settings := range choices {
				m.set.RemoteStates = append(m.set.RemoteStates, RemoteState{Backend: backend, Workspace: workspace, Settings: settings})
			}
		}
	}
}
