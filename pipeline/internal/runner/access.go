package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/identity"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

// Access is what a session's tools sign in with. It is a preview's until Apply changes it.
type Access struct {
	session *Session
	claims  identity.Claims
	token   *identity.File // nil without an issuer
}

// Authorise gives the tools a preview's identity token, if there is an issuer, and keeps it valid until ctx ends.
// commit is the one that they work on. Unmerged code must never get one.
func (s *Session) Authorise(ctx context.Context, issuer identity.Issuer, commit string) (*Access, error) {
	a := &Access{session: s, claims: identity.Claims{
		Audience: s.env.Audience, Env: s.env.Name, Phase: identity.Preview, Repo: string(s.env.Repo), Branch: s.env.Branch, Commit: commit,
	}}
	if !s.checksDrift() {
		a.claims.Run = s.run.ID
	}
	if issuer.URL == "" {
		return a, nil
	}
	sign := func(ctx context.Context, claims identity.Claims) (string, error) {
		token, err := issuer.Sign(ctx, claims)
		if err != nil {
			return "", err
		}
		s.mask.Add(token)
		if claims.Phase == identity.Apply {
			err = s.noteCredentials([]string{token})
		}
		return token, err
	}
	failed := func(err error) { s.log.Warn("cannot renew the identity token", "env", s.env.Name, "error", err) }
	var err error
	a.token, err = identity.Keep(ctx, s.scratch, a.claims, sign, failed)
	if err != nil {
		return nil, fmt.Errorf("cannot issue the identity token: %w", err)
	}
	a.setVariables(s.env.Env, s.env.ToolSecrets.Variables)
	return a, nil
}

// raise changes to the apply's credentials. approvers are those on whose word the run was claimed.
func (a *Access) raise(ctx context.Context, approvers []string) error {
	s := a.session
	if err := s.noteCredentials(s.env.ToolSecrets.Masked); err != nil {
		return err
	}
	a.claims.Phase = identity.Apply
	a.claims.Approvers = approvers
	if a.token != nil {
		if err := a.token.Replace(ctx, a.claims); err != nil {
			return fmt.Errorf("cannot issue the identity token: %w", err)
		}
	}
	a.setVariables(s.env.Env, s.env.ToolSecrets.Variables, s.env.Apply.Env, s.env.ToolSecrets.ForApply)
	return nil
}

// setVariables gives the tools these variables, of which a later one wins, and those that lead to the token.
func (a *Access) setVariables(layers ...map[string]string) {
	s := a.session
	variables := map[string]string{}
	for _, layer := range layers {
		maps.Copy(variables, layer)
	}
	if a.token != nil {
		pointToToken(variables, s.tokenFile(), a.claims)
	}
	s.runner.Env = slices.Concat(s.withoutToken(s.runner).Env, Environ(variables))
	if s.root != nil {
		s.root.Runner.Env = s.runner.Env
	}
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

// credentialsFile is out of the tools' reach. After a crash, nothing else knows the rotated values that the log may hold.
func (s *Session) credentialsFile() string { return filepath.Join(s.home, "credentials") }

func (s *Session) noteCredentials(values []string) error {
	file, err := os.OpenFile(s.credentialsFile(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(values), file.Close())
}

// recallCredentials teaches the masker what an apply in this folder was given.
func (s *Session) recallCredentials() error {
	file, err := os.Open(s.credentialsFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	for notes := json.NewDecoder(file); ; {
		var values []string
		if err := notes.Decode(&values); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		s.mask.Add(values...)
	}
}
