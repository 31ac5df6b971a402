package doctor

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/checkup"
	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/terraform"
	"github.com/plangate/plangate/pipeline/internal/watch"
)

// cloud says where the tools of one cloud look for credentials.
type cloud struct {
	name, backend string
	providers     []string
	settings      []string // of a provider or the backend
	variables     []string // the first is the one to suggest
	files         []string // in the home folder
	vendor        string   // of its machines, which can have a role of their own
}

var clouds = []cloud{
	{
		name: "AWS", backend: "s3", providers: []string{"aws", "awscc"}, vendor: "Amazon",
		settings: []string{"access_key", "shared_credentials_file", "shared_credentials_files", "shared_config_files", "assume_role_with_web_identity"},
		variables: []string{
			"AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE",
			"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_EC2_METADATA_SERVICE_ENDPOINT",
			"TG_IAM_ASSUME_ROLE_WEB_IDENTITY_TOKEN",
		},
		files: []string{".aws/credentials", ".aws/config"},
	},
	{
		name: "Google Cloud", backend: "gcs", providers: []string{"google", "google-beta"}, vendor: "Google",
		settings: []string{"credentials", "access_token", "external_credentials"},
		variables: []string{
			"GOOGLE_CREDENTIALS", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_OAUTH_ACCESS_TOKEN",
			"GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON",
		},
		files: []string{".config/gcloud/application_default_credentials.json"},
	},
	{
		name: "Azure", backend: "azurerm", providers: []string{"azurerm", "azuread", "azapi"}, vendor: "Microsoft",
		settings: []string{"client_id", "client_id_file_path", "access_key", "sas_token", "use_msi", "use_aks_workload_identity"},
		variables: []string{
			"ARM_CLIENT_ID", "ARM_CLIENT_ID_FILE_PATH", "ARM_ACCESS_KEY", "ARM_SAS_TOKEN", "ARM_USE_MSI", "ARM_USE_AKS_WORKLOAD_IDENTITY", "AZURE_CONFIG_DIR",
		},
		files: []string{".azure/azureProfile.json"},
	},
}

// checkInputs looks for what a plan will ask for. It runs none of the root's code and signs in nowhere,
// so it cannot tell whether credentials are valid.
func (d *diagnosis) checkInputs(env *config.Environment, root terraform.Root, tree *git.Tree) {
	note := d.About(checkup.Secrets, env.Name)
	for _, file := range env.Terraform.VarFiles {
		if !filepath.IsAbs(file) {
			file = filepath.Join(root.Dir, file)
		}
		root.VarFiles = append(root.VarFiles, file)
	}
	unit := &watch.Unit{Generated: &tfconfig.Block{}} // a plain root has nothing that a unit adds
	place := "terraform.var_files"
	if root.IsUnit() {
		var err error
		if unit, err = watch.ReadUnit(tree, catalog.WatchSpec(env)); err != nil {
			note.Skip("variables and cloud credentials: not checked, as %s", d.words(err))
			return
		}
		place = "the unit's inputs"
	}
	// Only a warning, since the call may be in an arm that is not taken.
	if unset := slices.DeleteFunc(unit.Wanted, root.HasEnv); len(unset) > 0 {
		note.Warn("get_env reads variables that are not set (%s), and the tools do not inherit plangate's: set them under env or secrets", strings.Join(unset, ", "))
	}
	for _, name := range unit.Env {
		root.Runner.Env = append(slices.Clip(root.Runner.Env), name+"=set")
	}
	if strings.Contains(root.Runner.Getenv("TF_CLI_ARGS")+root.Runner.Getenv("TF_CLI_ARGS_plan"), "-var") {
		unit.Unread = "TF_CLI_ARGS"
	}
	dirs := []string{root.Dir}
	if unit.Source != "" {
		dirs = append(dirs, filepath.Join(root.Checkout, unit.Source))
	}
	module, readErr := readTogether(dirs, terraform.Engine(root.Binary) == "tofu")
	module.Blocks = append(module.Blocks, unit.Generated.Blocks...)
	d.checkClouds(note, module, root)
	switch unset, err := root.UnsetVariables(module, dirs...); {
	case unit.Elsewhere:
		note.Skip("the variables and providers of the unit's source: not checked, as only a run can fetch it")
	case cmp.Or(readErr, err) != nil:
		note.Skip("variables: not checked, as a file is missing or cannot be parsed")
	case len(unset) == 0:
	case unit.Unread != "":
		note.Skip("required variables (%s): not checked, as they may be set by %s", strings.Join(unset, ", "), unit.Unread)
	default:
		note.Fail("required variables have no value (%s): set them in %s, or as TF_VAR_%s under env or secrets", strings.Join(unset, ", "), place, unset[0])
	}
}

// readTogether returns the modules in dirs as one. With an error, it holds what could be read.
func readTogether(dirs []string, tofu bool) (all *tfconfig.Block, err error) {
	all = &tfconfig.Block{}
	for _, dir := range dirs {
		module, readErr := tfconfig.Read(dir, tofu)
		all.Blocks = append(all.Blocks, module.Blocks...)
		err = cmp.Or(err, readErr)
	}
	return all, err
}

func (d *diagnosis) checkClouds(note checkup.Note, module *tfconfig.Block, root terraform.Root) {
	if root.IsUnit() && root.HasEnv("TG_AUTH_PROVIDER_CMD") {
		note.Skip("cloud credentials: not checked, as TG_AUTH_PROVIDER_CMD gives them")
		return
	}
	vendor, _ := os.ReadFile("/sys/class/dmi/id/sys_vendor")
	for _, c := range clouds {
		switch {
		case !c.lacksCredentials(module, root):
		case c.name == "AWS" && d.config.Identity.Issuer != "" && root.Runner.Getenv("AWS_ROLE_ARN") != "":
		case strings.Contains(string(vendor), c.vendor):
			note.Warn("it has no %s credentials, unless this machine has a role: set %s and the like under secrets", c.name, c.variables[0])
		default:
			note.Fail("it has no %s credentials, and the tools do not inherit plangate's variables: set %s and the like under secrets", c.name, c.variables[0])
		}
	}
}

func (c cloud) lacksCredentials(module *tfconfig.Block, root terraform.Root) bool {
	inHome := func(file string) bool {
		_, err := os.Stat(filepath.Join(root.Runner.Getenv("HOME"), file))
		return err == nil || os.IsPermission(err) // the home may be another user's
	}
	isSet := func(name string) bool { return root.Runner.Getenv(name) != "" }
	if slices.ContainsFunc(c.variables, isSet) || slices.ContainsFunc(c.files, inHome) {
		return false
	}
	backend, kind := module.Backend()
	inBackendConfig := slices.ContainsFunc(c.settings, func(key string) bool { return root.BackendConfig[key] != "" })
	if kind == c.backend && !inBackendConfig && !c.signsIn(backend) {
		return true
	}
	return slices.ContainsFunc(c.providers, func(provider string) bool {
		configured := slices.DeleteFunc(module.OfKind("provider"), func(b *tfconfig.Block) bool {
			return b.Address() != "provider."+provider
		})
		used := slices.ContainsFunc(module.OfKind("resource", "data"), func(b *tfconfig.Block) bool {
			return strings.HasPrefix(b.Address(), b.Kind+"."+provider+"_")
		})
		return (used || len(configured) > 0) && !slices.ContainsFunc(configured, c.signsIn)
	})
}

func (c cloud) signsIn(block *tfconfig.Block) bool {
	isSet := func(key string) bool { return block.Argument(key) != nil }
	return len(block.OfKind(c.settings...)) > 0 || slices.ContainsFunc(c.settings, isSet)
}
