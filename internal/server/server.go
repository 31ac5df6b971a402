// Package server wires a node together. `plangate serve`, `plangate worker`, the demo and the tests all run this one.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/bot"
	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/storage"
)

// Options are all that a node takes from outside.
type Options struct {
	Config *config.Config
	Lookup config.Lookup // the process's environment
	Log    *slog.Logger
	Now    func() time.Time
	Queues []string // for a worker, which has no bot and no routes
}

// Server is a node that is ready to run.
type Server struct {
	Pipeline *pipeline.Pipeline
	bot      *bot.Bot
	listener net.Listener
	secrets  *config.Secrets
	log      *slog.Logger
}

// New checks the secrets, the tools, the tokens and the address before it touches data_dir.
func New(ctx context.Context, o Options) (s *Server, err error) {
	s = &Server{log: o.Log}
	if s.secrets, err = config.ReadSecrets(o.Config, o.Lookup, o.Queues...); err != nil {
		return nil, err
	}
	if err := pipeline.CheckTools(o.Config, s.secrets); err != nil {
		return nil, err
	}
	if err := pipeline.CheckGitHub(ctx, o.Config, s.secrets); err != nil {
		return nil, err
	}
	if len(o.Queues) > 0 {
		return s, s.join(ctx, o)
	}
	if s.bot, err = bot.New(ctx, o.Config.Slack, s.secrets, o.Log); err != nil {
		return nil, err
	}
	if s.listener, err = net.Listen("tcp", o.Config.Listen); err != nil {
		return nil, fmt.Errorf("%w: stop whatever is there, or change `listen`", err)
	}
	if err := s.join(ctx, o); err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	return s, nil
}

func (s *Server) join(ctx context.Context, o Options) error {
	store, err := storage.Open(ctx, storage.Options{
		Dir: o.Config.DataDir, URL: string(s.secrets.DatabaseURL), SealKey: string(s.secrets.SealKey), Log: o.Log,
	})
	if err != nil {
		return err
	}
	s.Pipeline, err = pipeline.New(pipeline.Record{Config: o.Config, Store: store, Now: o.Now}, s.secrets, o.Log)
	if err == nil && s.bot != nil {
		err = s.bot.Attach(ctx, s.Pipeline)
	}
	if err == nil {
		err = s.Pipeline.Join(ctx)
	}
	if err != nil {
		return errors.Join(err, store.Close())
	}
	return nil
}

// URL is where the routes are served.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() }

// Run works until ctx ends or a part fails, drains, and returns when all of it has stopped.
func (s *Server) Run(ctx context.Context) error {
	if s.bot == nil {
		s.log.Info("working", "queues", s.secrets.Queues)
		return errors.Join(s.Pipeline.Run(ctx, nil), s.Pipeline.Store.Close())
	}
	web := &http.Server{Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute}
	// Slack is heard until the drain is over, so that an apply can still be cancelled.
	listening, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error {
		defer hangUp()
		return errors.Join(s.Pipeline.Run(ctx, s.bot), web.Close())
	})
	if s.Pipeline.Config.Slack.Mode == config.SocketMode {
		parts.Go(func() error { return s.bot.Listen(listening) })
	}
	parts.Go(func() error {
		if err := web.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	s.log.Info("serving", "listen", s.listener.Addr().String(), "environments", len(s.Pipeline.Config.Environments))
	err := parts.Wait()
	s.bot.Wait()
	return errors.Join(err, s.Pipeline.Store.Close())
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	if s.secrets.WebhookSecret != "" {
		mux.HandleFunc("POST /github/webhook", s.Pipeline.ServeWebhook)
	}
	if s.Pipeline.Config.Slack.Mode == config.HTTPMode {
		s.bot.Route(mux)
	}
	return mux
}
