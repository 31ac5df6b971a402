package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/storage"
)

// configFlag is --config, which every command that reads the configuration takes.
type configFlag struct{ path string }

func addConfigFlag(cmd *cobra.Command) *configFlag {
	f := &configFlag{}
	cmd.Flags().StringVar(&f.path, "config", "", "the configuration `FILE` (default: $PLANGATE_CONFIG, then plangate.yaml)")
	return f
}

// named is the file that the user chose, if any.
func (f *configFlag) named() string { return cmp.Or(f.path, os.Getenv("PLANGATE_CONFIG")) }

func (f *configFlag) resolved() string { return cmp.Or(f.named(), "plangate.yaml") }

func (f *configFlag) load() (*config.Config, error) { return config.Load(f.resolved()) }

// read opens the record, which is safe while the bot runs, and needs none of its tokens.
func (f *configFlag) read(cmd *cobra.Command, use func(pipeline.Reader) error) error {
	c, err := f.load()
	if err != nil {
		return err
	}
	url, key, err := config.ReadStorage(os.LookupEnv)
	if err != nil {
		return err
	}
	store, err := storage.Open(cmd.Context(), storage.Options{
		Dir: c.DataDir, URL: string(url), SealKey: string(key), Log: slog.Default(), Existing: true,
	})
	if err != nil {
		return err
	}
	roots, err := store.Roots(cmd.Context())
	if err == nil {
		err = use(pipeline.Reader{Config: c.With(roots), Store: store, Now: time.Now})
	}
	return errors.Join(err, store.Close())
}

// readRun is read for the commands whose one argument is a run's number.
func (f *configFlag) readRun(cmd *cobra.Command, args []string, use func(pipeline.Reader, pipeline.View) error) error {
	if len(args) != 1 {
		return fmt.Errorf("name one run by the number at the foot of its card: plangate %s 41", cmd.Name())
	}
	id, err := strconv.ParseInt(args[0], 10, 64)
	if err != nil {
		return fmt.Errorf("%q is not a run's number; `plangate status` lists the newest", args[0])
	}
	return f.read(cmd, func(record pipeline.Reader) error {
		v, err := record.View(cmd.Context(), id)
		if errors.Is(err, storage.ErrNotFound) {
			return fmt.Errorf("there is no run %d; `plangate status` lists the newest", id)
		} else if err != nil {
			return err
		}
		return use(record, v)
	})
}

func printJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
