package doctor

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/checkup"
	"github.com/plangate/plangate/internal/config"
)

var (
	// roles are no secrets, but say as whom a provider acts.
	roles = []string{"AWS_ROLE_ARN", "ARM_CLIENT_ID", "AZURE_CLIENT_ID", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"}
	// choosesIdentity tells a variable that may do the same from one such as TF_LOG.
	choosesIdentity = regexp.MustCompile(`(?i)role|profile|client|credential|account|user|key|token|secret|password|auth|kubeconfig|config_file`)
)

func (d *diagnosis) checkCredentials() {
	for _, env := range d.environments() {
		preview, apply := d.variablesByPhase(env)
		note := d.About(checkup.Secrets, env.Name)
		hasIssuer := d.config.Identity.Issuer != ""
		switch shared := sharedCredentials(env, preview, apply); {
		case !hasIssuer && apply["AWS_ROLE_ARN"] != "" && apply["AWS_WEB_IDENTITY_TOKEN_FILE"] == "":
			note.Warn("AWS_ROLE_ARN does nothing without a token, so it previews with the credentials that it applies with: set identity.issuer")
		case len(shared) > 0:
			note.Warn("it previews with the credentials that it applies with (%s): give the preview read-only ones, and the apply its own under apply.env or apply.secrets", strings.Join(shared, ", "))
		case differ(env, preview, apply):
			note.Pass("the apply has credentials of its own")
		case slices.ContainsFunc(slices.Collect(maps.Values(env.Env)), func(value string) bool { return strings.Contains(value, config.TokenFileReference) }):
			note.Pass("the apply has an identity token of its own")
		default:
			note.Warn("it previews with the credentials that it applies with: give the preview read-only ones, and the apply its own under apply.env or apply.secrets")
		}
	}
}

// variablesByPhase goes by what is written where this node lacks the values.
func (d *diagnosis) variablesByPhase(env *config.Environment) (preview, apply map[string]string) {
	secrets, read := d.secrets.Tools[env.Name]
	if !read {
		secrets = config.ToolSecrets{Credentials: env.Unexpanded(), ForApply: map[string]string{}}
		for name, template := range env.Apply.Secrets {
			secrets.ForApply[name] = string(template)
		}
	}
	preview = map[string]string{}
	maps.Copy(preview, env.Env)
	maps.Copy(preview, secrets.Variables)
	apply = maps.Clone(preview)
	maps.Copy(apply, env.Apply.Env)
	maps.Copy(apply, secrets.ForApply)
	return preview, apply
}

// sharedCredentials names the apply's credentials that the preview has too.
func sharedCredentials(env *config.Environment, preview, apply map[string]string) (shared []string) {
	for _, name := range slices.Sorted(maps.Keys(apply)) {
		_, forApply := env.Apply.Secrets[name]
		isCredential := forApply || config.IsProviderCredential(name) || slices.Contains(roles, name)
		if isCredential && apply[name] != "" && slices.Contains(slices.Collect(maps.Values(preview)), apply[name]) {
			shared = append(shared, name)
		}
	}
	return shared
}

func differ(env *config.Environment, preview, apply map[string]string) bool {
	return slices.ContainsFunc(env.Apply.Names(), func(name string) bool {
		_, secret := env.Apply.Secrets[name]
		return apply[name] != preview[name] && (secret || choosesIdentity.MatchString(name))
	})
}
