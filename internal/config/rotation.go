package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// providerCredential matches the variables with which providers, backends and collections sign in. Both halves are
// closed lists, since any other secret, such as DB_PASSWORD, may be a part of what is applied.
var providerCredential = regexp.MustCompile(`^(TF_TOKEN_.+|PGPASSWORD|(` + anyOf(`
	ALIBABA_CLOUD ALICLOUD ARM AUTH0 AWS AZDO AZURE BAO CLOUDFLARE CLOUDSDK_AUTH CONFLUENT_CLOUD CONSUL_HTTP DATABRICKS DATADOG DD
	DIGITALOCEAN DNSIMPLE DO EXOSCALE FASTLY GCLOUD GCP GH GITHUB GITLAB GOOGLE GOOGLE_BACKEND GRAFANA HCLOUD HCP HEROKU IBMCLOUD IC
	K8S_AUTH KEYCLOAK KUBE LINODE MINIO MONGODB_ATLAS NETBOX NETLIFY NEW_RELIC NOMAD OCI OKTA OS OVH PAGERDUTY PM PROXMOX PROXMOX_VE
	RANCHER SCW SENTRY SNOWFLAKE SPACES TAILSCALE TENCENTCLOUD TFE TF_HTTP VAULT VERCEL VMWARE VSPHERE VULTR YC
`) + `)_(` + anyOf(`
	ACCESS_KEY ACCESS_KEY_ID ACCESS_TOKEN API_KEY API_SECRET API_TOKEN API_TOKEN_SECRET APPLICATION_CREDENTIALS
	APPLICATION_CREDENTIAL_SECRET APPLICATION_KEY APPLICATION_SECRET APP_KEY APP_PEM_FILE AUTH AUTH_TOKEN CLIENT_CERTIFICATE
	CLIENT_CERTIFICATE_PASSWORD CLIENT_CERT_DATA CLIENT_KEY_DATA CLIENT_SECRET CLOUD_KEYFILE_JSON CONSUMER_KEY CREDENTIALS
	CREDENTIAL_EXPIRATION KEYFILE_JSON OAUTH_ACCESS_TOKEN OAUTH_CLIENT_SECRET OIDC_REQUEST_TOKEN OIDC_TOKEN PASSWORD
	PERSONAL_ACCESS_TOKEN PRIVATE_KEY PUBLIC_KEY SAS_TOKEN SECRET SECRET_ACCESS_KEY SECRET_ID SECRET_KEY SECURITY_TOKEN
	SERVICE_ACCOUNT_CONTENTS SESSION_TOKEN TOKEN
`) + `))$`)

func anyOf(words string) string { return strings.Join(strings.Fields(words), "|") }

// IsProviderCredential reports whether a variable only lets a tool sign in, so that a new value is no new change.
func IsProviderCredential(name string) bool { return providerCredential.MatchString(name) }

// Lasting returns the credentials without the values that may be rotated under a waiting card.
// A backend's settings are never among those, because the saved plan holds them.
func (c Credentials) Lasting() Credentials {
	c.Variables = maps.Clone(c.Variables)
	for name := range c.Variables {
		if IsProviderCredential(name) {
			c.Variables[name] = ""
		}
	}
	return c
}

// Rotated returns the secrets with the providers' credentials as their files have them now, and for an apply
// those of apply.secrets too. Every other value stays as it was read, since approvals cover it.
func (t ToolSecrets) Rotated(env *Environment, forApply bool) (ToolSecrets, error) {
	lookup := Lookup(func(name string) (string, bool) {
		value, set := t.sources[name]
		return value, set
	})
	t.Masked = slices.Clone(t.Masked)
	reread := func(values map[string]string, templates map[string]Secret) (map[string]string, error) {
		templates = maps.Clone(templates)
		maps.DeleteFunc(templates, func(name string, _ Secret) bool { return !IsProviderCredential(name) })
		fresh, err := lookup.expandSecrets(templates, &t.Masked)
		values = maps.Clone(values)
		maps.Copy(values, fresh)
		return values, err
	}
	var err error
	t.Variables, err = reread(t.Variables, env.Secrets)
	if err != nil {
		return t, fmt.Errorf("secrets.%w", err)
	}
	if env.PullRequests.Enabled {
		t.ForPulls.Variables, err = reread(t.ForPulls.Variables, env.PullRequests.Secrets)
		if err != nil {
			return t, fmt.Errorf("pull_requests.secrets.%w", err)
		}
	}
	t.ForApply = nil
	if forApply {
		t.ForApply, err = lookup.expandSecrets(env.Apply.Secrets, &t.Masked)
		if err != nil {
			return t, fmt.Errorf("apply.secrets.%w", err)
		}
	}
	return t, nil
}

// noting returns a Lookup that copies what it finds into sources.
func (lookup Lookup) noting(sources map[string]string) Lookup {
	return func(name string) (string, bool) {
		value, set := lookup(name)
		if set {
			sources[name] = value
		}
		return value, set
	}
}
