package main

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

const prodEnvironment = `
  prod:
    approvers: [mika, noor]
    terraform: {dir: terraform}
`

// stand-ins [FILE] starts Slack and GitHub, sets their tokens, and writes plangate.yaml in the current folder.
// Its data_dir is data, and its environments are prod or else the lines of FILE.
func (s script) standIns(args []string) {
	environments := prodEnvironment
	if len(args) > 0 {
		environments = s.ReadFile(args[0])
	}
	world, _ := s.stage(environments, "")
	for name, value := range world.Environ {
		s.Setenv(name, value)
	}
}

func (s script) stage(environments, mainTF string) (*stage.Stage, *fakegithub.Repo) {
	world, err := stage.New(s.MkAbs("."))
	s.Check(err)
	s.t.Cleanup(func() { mustSucceed(s.t, world.Close()) })
	backend := fmt.Sprintf("terraform {\n  backend \"local\" {\n    path = %q\n  }\n}\n", s.MkAbs("prod.tfstate"))
	repo, err := world.GitHub.CreateRepo("acme/infra", stage.Lee, fakegithub.Change{
		Message: "Start",
		Write:   map[string]string{"terraform/backend.tf": backend, "terraform/main.tf": mainTF},
	})
	s.Check(err)
	s.Check(world.Configure(stage.Settings{Environments: environments}))
	return world, repo
}

// take-address listens at $ADDRESS, and makes that the `listen` of plangate.yaml.
func (s script) takeAddress([]string) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	s.Check(err)
	s.t.Cleanup(func() { mustSucceed(s.t, taken.Close()) })
	s.Setenv("ADDRESS", taken.Addr().String())
	text := strings.Replace(s.ReadFile("plangate.yaml"), "listen: 127.0.0.1:0", "listen: "+taken.Addr().String(), 1)
	s.Check(os.WriteFile(s.MkAbs("plangate.yaml"), []byte(text), 0o600))
}

// record-runs FILE leaves a bot running that has applied the root FILE at $APPLIED, and holds a direct push of $PUSHED.
func (s script) recordRuns(args []string) {
	world, repo := s.stage(prodEnvironment+"    secrets: {KEY: \"${PROD_KEY}\"}\n", s.ReadFile(args[0]))
	world.Environ["PROD_KEY"] = "CANARY-recorded-77aa"
	ctx, cancel := context.WithTimeout(s.t.Context(), 3*time.Minute)
	defer cancel()
	await := func(state policy.State) stage.Card {
		card, err := world.AwaitCard(ctx, func(c stage.Card) bool { return c.State == state })
		s.Check(err)
		return card
	}
	s.Check(world.Start(context.WithoutCancel(ctx), slog.New(slog.DiscardHandler)))
	s.Defer(func() { mustSucceed(s.t, world.Stop()) }) // before its folder is removed
	s.Check(world.Slack.Click(ctx, stage.SlackID(stage.Noor), await(policy.Waiting).Message, "Approve"))
	await(policy.Applied)
	s.Setenv("APPLIED", repo.Head())
	s.Setenv("APPLIED_SHORT", policy.Short(repo.Head()))
	pushed, err := repo.Push(stage.Mika, fakegithub.Change{Message: "Hotfix \x1b[2J", Write: map[string]string{"terraform/fix.tf": "# nothing\n"}})
	s.Check(err)
	await(policy.Held)
	s.Setenv("PUSHED", pushed)
}

// record-events writes five events to a store that stays open, as a running bot's does.
func (s script) recordEvents([]string) {
	ctx := s.t.Context()
	store, err := storage.Open(ctx, storage.Options{Dir: s.MkAbs("data"), Log: slog.Default()})
	s.Check(err)
	s.Defer(func() { mustSucceed(s.t, store.Close()) })
	run := &policy.Run{Env: "prod", State: policy.Applied, Commit: "a0f2a5d91c", Digest: "5be1c07a90d3"}
	then := time.Date(2020, 3, 1, 10, 0, 0, 0, time.FixedZone("", 3600))
	s.Check(store.Update(ctx, func(tx *storage.Tx) error {
		s.Check(tx.SaveRun(ctx, run))
		s.Check(tx.SaveEnvironment(ctx, &policy.Environment{Name: "retired"}))
		for _, e := range []storage.Event{
			{At: then, Kind: storage.Configured},
			{At: then, Kind: storage.Announced, Env: "retired"},
			{At: then, Kind: storage.Refused, Env: "prod", Run: 1, Action: policy.Approve, Slack: "U123", Text: "No.\n9 forged \x1b[2J"},
			{At: then, Kind: storage.Decided, Env: "prod", Run: 1, Action: policy.Approve, By: "noor", Commit: run.Commit, Digest: run.Digest, Text: "+1 ~0 -0"},
			{At: time.Now(), Kind: storage.Moved, Env: "prod", Run: 1, State: policy.Applied},
		} {
			_, err := tx.Record(ctx, e)
			s.Check(err)
		}
		return nil
	}))
}

// sql STATEMENTS changes the database behind plangate's back.
func (s script) sql(args []string) {
	db, err := sql.Open("sqlite", s.MkAbs("data/plangate.db"))
	s.Check(err)
	_, err = db.ExecContext(s.t.Context(), args[0])
	s.Check(err)
	s.Check(db.Close())
}
