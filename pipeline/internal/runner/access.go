package runner

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/identity"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

// Authorise gives the tools a preview's identity token, if there is an issuer, and keeps it valid until ctx ends.
// commit is the one that they work on. Unmerged code must never get one.
func (s *Session) Authorise(ctx context.Context, issuer identity.Issuer, commit string) error {
	s.issuer = issuer
	return s.signIn(ctx, s.claims(identity.Preview, commit), s.env.Env, s.env.ToolSecrets.Variables)
}

// raise changes to the apply's credentials. approvers are those on whose word the run was claimed.
func (s *Session) raise(ctx context.Context, approvers []string) error {
	secrets := s.env.ToolSecrets
	if err := s.noteCredentials(credentials{Masked: secrets.Masked, ApplyOnly: s.applyOnly()}); err != nil {
		return err
	}
	s.runner.Sandbox = s.runner.Sandbox.Raised()
	claims := s.claims(identity.Apply, s.run.Commit)
	claims.Approvers = approvers
	return s.signIn(ctx, claims, s.env.Env, secrets.Variables, s.env.Apply.Env, secrets.ForApply)
}

func (s *Session) claims(phase identity.Phase, commit string) identity.Claims {
	c := identity.Claims{
		Audience: s.env.Audience,
		Env:      s.env.Name,
		Phase:    phase,
		Repo:     string(s.env.Repo),
		Branch:   s.env.Branch,
		Commit:   commit,
	}
	if !s.checksDrift() {
		c.Run = s.run.ID
	}
	return c
}

// signIn gives the tools these variables, of which a later one wins, and a token with these claims.
func (s *Session) signIn(ctx context.Context, claims identity.Claims, layers ...map[string]string) error {
	variables := map[string]string{}
	for _, layer := range layers {
		maps.Copy(variables, layer)
	}
	if s.issuer.URL != "" {
		sign := func(ctx context.Context) (string, error) { return s.sign(ctx, claims) }
		failed := func(err error) { s.log.Warn("cannot renew the identity token", "env", s.env.Name, "error", err) }
		if err := identity.Keep(ctx, s.scratch, sign, failed); err != nil {
			return fmt.Errorf("cannot issue the identity token: %w", err)
		}
		pointToToken(variables, s.tokenFile(), claims)
	}
	s.runner.Env = slices.Concat(s.withoutToken(s.runner).Env, Environ(variables))
	if s.root != nil {
		s.root.Runner = s.runner
	}
	return nil
}

func (s *Session) sign(ctx context.Context, claims identity.Claims) (string, error) {
	token, err := s.issuer.Sign(ctx, claims)
	if err != nil {
		return "", err
	}
	s.mask.Add(token)
	if claims.Phase == identity.Apply {
		err = s.noteCredentials(credentials{Masked: []string{token}, ApplyOnly: []string{token}})
	}
	return token, err
}

func pointToToken(variables map[string]string, file string, claims identity.Claims) {
	for name, value := range variables {
		variables[name] = strings.ReplaceAll(value, config.TokenFileReference, file)
	}
	variables[config.TokenFileVariable] = file
	if variables["AWS_ROLE_ARN"] == "" {
		return
	}
	for name, value := range map[string]string{"AWS_WEB_IDENTITY_TOKEN_FILE": file, "AWS_ROLE_SESSION_NAME": awsSessionName(claims)} {
		if _, chosen := variables[name]; !chosen {
			variables[name] = value
		}
	}
}

// awsSessionName is what CloudTrail shows. The environment's name comes last, since AWS takes only 64 characters.
func awsSessionName(c identity.Claims) string {
	name := fmt.Sprintf("plangate-run-%d-%s-%s", c.Run, c.Phase, c.Env)
	if c.Run == 0 {
		name = "plangate-drift-" + c.Env
	}
	return name[:min(len(name), 64)]
}

// withoutToken returns a runner whose programs are not told of the token.
func (s *Session) withoutToken(r proc.Runner) proc.Runner {
	r.Env = slices.DeleteFunc(slices.Clone(r.Env), func(entry string) bool { return strings.Contains(entry, s.tokenFile()) })
	return r
}

func (s *Session) tokenFile() string { return filepath.Join(s.scratch, identity.FileName) }

// CheckApplyVariables stops a preview whose apply could not be given what `apply` sets. The workspace must be built.
func (s *Session) CheckApplyVariables() error {
	if s.root == nil || s.run.State != policy.Planning || !s.run.Scope.Terraform {
		return nil
	}
	if err := s.root.CheckApplyVariables(s.env.Apply.Names()); err != nil {
		return outcome.Stopped(err.Error()+".", "Merge that change, or correct plangate's configuration and reload it.")
	}
	return nil
}
