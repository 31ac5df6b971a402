package storage

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/pressly/goose/v3"
)

// A migration is NUMBER_NAME.sql, or a pair of NUMBER_NAME.sqlite3.sql and NUMBER_NAME.postgres.sql.
//
//go:embed migrations/*.sql
var migrations embed.FS

func (s *Store) migrate(ctx context.Context, checkOnly bool) error {
	provider, err := s.migrator()
	if err != nil {
		return err
	}
	current, newest, err := provider.GetVersions(ctx)
	switch {
	case err != nil:
		return err
	case current > newest:
		return fmt.Errorf("its schema is version %d, and this plangate knows only up to %d: upgrade plangate", current, newest)
	case checkOnly && current == 0:
		return fmt.Errorf("%w yet: start `plangate serve`, which creates it", ErrEmpty)
	case checkOnly && current < newest:
		return fmt.Errorf("%w yet, as its schema is older than this plangate's: start `plangate serve`, which migrates it", ErrUnprepared)
	case checkOnly:
		return nil
	}
	if err := s.migrateJobs(ctx); err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}

// schema returns the number of the last migration that the database has had.
func (s *Store) schema(ctx context.Context) (number int, err error) {
	err = s.Exclusively(ctx, "migration", func() error {
		provider, err := s.migrator()
		if err != nil {
			return err
		}
		version, err := provider.GetDBVersion(ctx)
		number = int(version)
		return err
	})
	return number, err
}

func (s *Store) migrator() (*goose.Provider, error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	paired, err := fs.Glob(files, "*.*.sql")
	if err != nil {
		return nil, err
	}
	dialect := s.engine.dialect()
	foreign := slices.DeleteFunc(paired, func(name string) bool { return strings.HasSuffix(name, "."+string(dialect)+".sql") })
	return goose.NewProvider(dialect, s.db, files, goose.WithExcludeNames(foreign))
}
