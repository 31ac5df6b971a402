package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/server"
)

// nodeFlags are what `serve` and `worker` share.
type nodeFlags struct {
	file      *configFlag
	logFormat string
	logLevel  string
}

func addNodeFlags(cmd *cobra.Command) *nodeFlags {
	f := &nodeFlags{file: addConfigFlag(cmd)}
	cmd.Flags().StringVar(&f.logFormat, "log-format", "text", "the log's `FORMAT`: text or json")
	cmd.Flags().StringVar(&f.logLevel, "log-level", "info", "the least `LEVEL` that is logged: debug, info, warn or error")
	return f
}

func (f *nodeFlags) logger(w io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(f.logLevel)) != nil {
		return nil, fmt.Errorf("--log-level is debug, info, warn or error, not %q", f.logLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	switch f.logFormat {
	case "text":
		return slog.New(slog.NewTextHandler(w, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(w, options)), nil
	default:
		return nil, fmt.Errorf("--log-format is text or json, not %q", f.logFormat)
	}
}

// run runs a node until the command's context ends, and reloads it at each SIGHUP.
func (f *nodeFlags) run(cmd *cobra.Command, o server.Options) (err error) {
	o.Log, err = f.logger(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	spareMemory()
	o.ConfigFile = f.file.resolved()
	o.Lookup = os.LookupEnv
	o.Now = time.Now
	err = runReloading(cmd.Context(), o)
	if err != nil && f.logFormat == "json" { // or the last line would be the only one that is not
		o.Log.Error("cannot run", "error", err)
		return exitStatus(2)
	}
	return err
}

// spareMemory suits a program that mostly waits for its tools, which need the memory more.
func spareMemory() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
}

func runReloading(ctx context.Context, o server.Options) error {
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP) // first: unheard, one would end the process
	defer signal.Stop(hangUps)
	s, err := server.New(ctx, o)
	if err != nil {
		return err
	}
	var reloading sync.WaitGroup
	defer reloading.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	reloading.Go(func() {
		for {
			select {
			case <-hangUps:
				_ = s.Reload(ctx) // it logs how it went
			case <-ctx.Done():
				return
			}
		}
	})
	return s.Run(ctx)
}
