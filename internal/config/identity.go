package config

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
)

const (
	// TokenFileVariable names, for the tools, the file that holds their job's identity token.
	TokenFileVariable = "PLANGATE_IDENTITY_TOKEN_FILE"
	// TokenFileReference stands for that file's path in a value under env or apply.env.
	TokenFileReference = "${" + TokenFileVariable + "}"

	awsAudience = "sts.amazonaws.com"
)

// Identity says how jobs prove to a cloud who they are.
type Identity struct {
	Issuer Issuer `yaml:"issuer"`
}

// Issuer is the address under which the public keys are published, with no slash at its end.
type Issuer string

// UnmarshalText refuses an address that no verifier would take. Plain HTTP is for one on the same machine.
func (i *Issuer) UnmarshalText(text []byte) error {
	u, err := url.Parse(string(text))
	if err != nil || u.Host == "" || u.User != nil || strings.ContainsAny(string(text), "?# ") {
		return errors.New("that is not an issuer's address: write it as https://HOST or https://HOST/PATH, with no credentials or query")
	}
	local := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	if u.Scheme != "https" && (u.Scheme != "http" || !local) {
		return errors.New("verifiers fetch an issuer's keys only over HTTPS: start the address with https://")
	}
	*i = Issuer(strings.TrimRight(string(text), "/"))
	return nil
}

// Apply holds the variables that the tools get only for an approved apply, over those of env and secrets.
type Apply struct {
	Env     map[string]string `yaml:"env"`
	Secrets map[string]Secret `yaml:"secrets"`
}

// Names returns the variables' names, sorted.
func (a Apply) Names() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a.Env)), maps.Keys(a.Secrets))))
}

func (e *Environment) checkIdentity(identity Identity, where lines) error {
	at := ".environments." + e.Name
	if strings.TrimSpace(e.Audience) == "" {
		return where.mistake(at+".audience", "this is blank; give the audience that the verifier expects, or remove it")
	}
	if identity.Issuer != "" {
		return nil
	}
	return cmp.Or(refuseTokenFile(e.Env, where, at), refuseTokenFile(e.Apply.Env, where, at+".apply"))
}

func refuseTokenFile(env map[string]string, where lines, at string) error {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if strings.Contains(env[name], TokenFileReference) {
			return where.mistake(at+".env."+name, "there is no token file without identity.issuer; set that")
		}
	}
	return nil
}
