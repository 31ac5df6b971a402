package terraform

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/tfconfig"
)

// cliConfigFile is where the engine's own settings are, if there are any.
func (r Root) cliConfigFile() string {
	path := r.Runner.Getenv("TF_CLI_CONFIG_FILE")
	home := r.Runner.Getenv("HOME")
	if _, err := os.Stat(filepath.Join(home, ".tofurc")); err == nil && r.isOpenTofu() {
		path = cmp.Or(path, filepath.Join(home, ".tofurc"))
	}
	return cmp.Or(path, filepath.Join(home, ".terraformrc"))
}

// cliConfigText also finds a file of the repository's.
func (r Root) cliConfigText() string {
	path := r.cliConfigFile()
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.WorkDir(), path)
	}
	return string(readRegular(path))
}

// readCLIConfig returns what can be read of the server's settings for the engine. Their faults are the engine's to report.
func (r Root) readCLIConfig() *tfconfig.Block {
	text, _ := os.ReadFile(r.cliConfigFile())
	settings, _ := tfconfig.Parse("terraformrc", text)
	return settings
}

func tokenVariable(host string) string {
	return "TF_TOKEN_" + strings.NewReplacer(".", "_", "-", "__").Replace(host)
}

// hostToken looks where the engine does, but runs no credentials helper.
func (r Root) hostToken(settings *tfconfig.Block, host string) string {
	token := cmp.Or(r.Runner.Getenv(tokenVariable(host)), r.Runner.Getenv("TF_TOKEN_"+strings.ReplaceAll(host, ".", "_")))
	for _, block := range settings.Blocks {
		if block.Address() == "credentials."+host && token == "" {
			token, _ = block.Text("token")
		}
	}
	var login struct {
		Credentials map[string]struct {
			Token string `json:"token"`
		} `json:"credentials"`
	}
	text, _ := os.ReadFile(filepath.Join(r.Runner.Getenv("HOME"), ".terraform.d", "credentials.tfrc.json"))
	_ = json.Unmarshal(text, &login) // there may be no such file
	return cmp.Or(token, login.Credentials[host].Token)
}

// hostService returns the address that a host block gives in place of discovery, or "".
func hostService(settings *tfconfig.Block, host, service string) string {
	for _, block := range settings.Blocks {
		if block.Address() != "host."+host || block.Argument("services") == nil {
			continue
		}
		services, problems := block.Argument("services").Value(nil)
		if !problems.HasErrors() && services.Type().IsObjectType() && services.Type().HasAttribute(service) {
			if address := services.GetAttr(service); address.Type() == cty.String {
				return address.AsString()
			}
		}
	}
	return ""
}
