package config

// Sandbox says whether the tools are kept from plangate's own files.
type Sandbox string

// The sandbox is on unless the file says otherwise.
const (
	SandboxOn  Sandbox = "on"
	SandboxOff Sandbox = "off"
)

// UnmarshalText checks the choice.
func (s *Sandbox) UnmarshalText(text []byte) error { return choose(s, text) }

func (Sandbox) choices() []string { return []string{string(SandboxOn), string(SandboxOff)} }
