package server

import (
	"cmp"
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
	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/storage"
)

// Options are all that a node takes from outside.
type Options struct {
	ConfigFile string        // read again for each reload
	Lookup     config.Lookup // the process's environment
	Log        *slog.Logger
	Now        func() time.Time
	Queues     []string // for a worker, which has no bot
	Listen     string   // for a worker, which otherwise has no routes
}

// Server is a node that is ready to run.
type Server struct {
	*pipeline.Node
	options  Options
	secrets  *config.Secrets // as at the start
	store    *storage.Store
	metrics  *metrics.Set
	bot      *bot.Bot     // nil on a worker
	listener net.Listener // nil on a worker with no address
}

// New checks the secrets, the tools, the tokens and the address before it touches data_dir.
func New(ctx context.Context, o Options) (*Server, error) {
	c, secrets, err := o.read()
	if err != nil {
		return nil, err
	}
	if err := pipeline.CheckGitHub(ctx, c, secrets); err != nil {
		return nil, err
	}
	s := &Server{options: o, secrets: secrets, metrics: metrics.New()}
	address := o.Listen
	setting := "--listen"
	if len(o.Queues) == 0 {
		address = c.Listen
		setting = "`listen`"
		s.bot, err = bot.New(ctx, c.Slack, secrets, o.Log)
		if err != nil {
			return nil, err
		}
	}
	if address == "" && s.bot == nil {
		return s, s.join(ctx, c)
	}
	s.listener, err = net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: stop whatever is there, or change %s", err, setting)
	}
	if err := s.join(ctx, c); err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	return s, nil
}

// read loads a configuration that this machine has the secrets and the tools for.
func (o Options) read() (*config.Config, *config.Secrets, error) {
	c, err := config.Load(o.ConfigFile)
	if err != nil {
		return nil, nil, err
	}
	secrets, err := config.ReadSecrets(c, o.Lookup, o.Queues...)
	if err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(pipeline.CheckTools(c, secrets), pipeline.HideFromTools(c, o.ConfigFile, o.Lookup)); err != nil {
		return nil, nil, err
	}
	return c, secrets, pipeline.CheckSandbox(c, secrets, o.Log)
}

// CanSandbox reports whether a node here can start with the sandbox on.
func CanSandbox() bool { return pipeline.CanSandbox() }

func (s *Server) join(ctx context.Context, c *config.Config) (err error) {
	log := s.options.Log
	s.store, err = storage.Open(ctx, storage.Options{
		Dir:     c.DataDir,
		URL:     string(s.secrets.DatabaseURL),
		SealKey: string(s.secrets.SealKey),
		Log:     log,
		Worker:  s.bot == nil,
	})
	if err != nil {
		return err
	}
	var chat pipeline.Chat
	if s.bot != nil {
		chat = s.bot
	}
	s.Node, err = pipeline.New(pipeline.Reader{Config: c, Store: s.store, Now: s.options.Now}, s.secrets, chat, log, s.metrics)
	if err == nil && s.bot != nil {
		err = s.bot.Attach(ctx, s.Node, s.metrics)
	}
	if err == nil {
		err = s.Join(ctx)
	}
	if err != nil {
		return errors.Join(err, s.store.Close())
	}
	return nil
}

// URL is where the routes are served.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() }

// Run works until ctx ends or a part fails, drains, and returns when all of it has stopped.
func (s *Server) Run(ctx context.Context) error {
	// Slack is heard until the drain is over, so that an apply can still be cancelled.
	listening, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	parts, ctx := errgroup.WithContext(ctx)
	web := &http.Server{Handler: s.routes(ctx), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute}
	parts.Go(func() error {
		defer hangUp()
		return errors.Join(s.Node.Run(ctx), web.Close())
	})
	log := s.options.Log
	c := s.Pipeline().Config
	var where slog.Attr
	if s.listener != nil {
		where = slog.String("listen", s.listener.Addr().String())
		parts.Go(func() error {
			if err := web.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
	}
	if s.bot == nil {
		log.Info("working", where, "queues", s.secrets.Queues)
		return errors.Join(parts.Wait(), s.store.Close())
	}
	if c.Slack.Mode == config.SocketMode {
		parts.Go(func() error { return s.bot.Listen(listening) })
	}
	log.Info("serving", where, "environments", len(c.Environments))
	err := parts.Wait()
	s.bot.Wait()
	return errors.Join(err, s.store.Close())
}
