// Package server wires the bot together. `plangate serve`, the demo and the tests all run this same one.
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

// Options are all that the bot takes from outside.
type Options struct {
	Config *config.Config
	Lookup config.Lookup // the process's environment
	Log    *slog.Logger
	Now    func() time.Time
}

// Server is a bot that is ready to run.
type Server struct {
	Pipeline *pipeline.Pipeline
	bot      *bot.Bot
	listener net.Listener
	secrets  *config.Secrets
	log      *slog.Logger
}

// New checks the secrets, the tools and the address before it touches data_dir.
func New(ctx context.Context, o Options) (s *Server, err error) {
	s = &Server{log: o.Log}
	if s.secrets, err = config.ReadSecrets(o.Config, o.Lookup); err != nil {
		return nil, err
	}
	if err := pipeline.CheckTools(o.Config); err != nil {
		return nil, err
	}
	if s.bot, err = bot.New(ctx, o.Config.Slack, s.secrets, o.Log); err != nil {
		return nil, err
	}
	if err := pipeline.CheckGitHub(ctx, o.Config, s.secrets); err != nil {
		return nil, err
	}
	if s.listener, err = net.Listen("tcp", o.Config.Listen); err != nil {
		return nil, fmt.Errorf("%w: stop whatever is there, or change `listen`", err)
	}
	store, err := storage.Open(ctx, storage.Options{Dir: o.Config.DataDir, SealKey: string(s.secrets.SealKey), Log: o.Log})
	if err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	if s.Pipeline, err = pipeline.New(pipeline.Record{Config: o.Config, Store: store, Now: o.Now}, s.secrets, o.Log); err != nil {
		return nil, errors.Join(err, s.listener.Close(), store.Close())
	}
	s.bot.Attach(s.Pipeline)
	return s, nil
}

// URL is where the routes are served.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() }

// Run serves until ctx ends or a part fails, and returns when all of it has stopped.
func (s *Server) Run(ctx context.Context) error {
	web := &http.Server{Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute}
	stopping := ctx
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return s.Pipeline.Run(ctx, s.bot) })
	if s.Pipeline.Config.Slack.Mode == config.SocketMode {
		parts.Go(func() error { return s.bot.Listen(ctx) })
	}
	parts.Go(func() error {
		if err := web.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	parts.Go(func() error {
		<-ctx.Done()
		return web.Close()
	})
	s.log.Info("serving", "listen", s.listener.Addr().String(), "environments", len(s.Pipeline.Config.Environments))
	err := parts.Wait()
	if stopping.Err() != nil && errors.Is(err, context.Canceled) {
		err = nil
	}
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
