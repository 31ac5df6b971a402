package runner

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/plangate/plangate/pipeline/internal/cache"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/previewcode"
)

func workFolder(dataDir, env string) string { return filepath.Join(dataDir, "work", env) }

func pullFolder(dataDir, env string) string { return filepath.Join(dataDir, "pulls", env, "work") }

// TidyCaches removes the downloads that no environment needs any more.
func TidyCaches(c *catalog.Catalog, now time.Time) error {
	dataDir := c.Config.DataDir
	return cache.Tidy(dataDir, cache.Environments{
		Configured: func(name string) bool { return c.Env(name) != nil },
		Busy: func(name string) bool {
			_, workErr := os.Stat(workFolder(dataDir, name))
			_, pullErr := os.Stat(pullFolder(dataDir, name))
			return workErr == nil || pullErr == nil
		},
	}, now)
}

func (s *Session) newCache() *cache.Cache {
	s.rootCode = sync.OnceValue(s.readRootCode)
	c := &cache.Cache{DataDir: s.dataDir, Env: s.env.Name, Use: cache.ForRuns, Influences: s.influences, Log: s.log}
	switch {
	case s.unmerged:
		c.Use = cache.ForPulls
	case s.run != nil && s.checksDrift():
		c.Use = cache.ForDrift
	}
	return c
}

// influences covers the root's code, since a backend can start a program during init. Nothing runs while Galaxy installs.
func (s *Session) influences() string {
	return s.env.SettingsHash + s.env.NodeFingerprint + s.rootCode().Digest
}

func (s *Session) readRootCode() previewcode.RootCode {
	code, err := previewcode.InRoot(s.workspace, previewcode.Spec{Spec: s.env.WatchSpec})
	if err != nil {
		return previewcode.RootCode{Digest: rand.Text(), RunsAtInit: true} // so that nothing is found, now or later
	}
	return code
}

// pluginFolder is where init puts the providers that it downloads, until they are stored.
func (s *Session) pluginFolder() string { return filepath.Join(s.home, "plugins") }

// installCached runs install, unless the requirements are pinned and an earlier job has installed them.
func (s *Session) installCached(requirementFiles []string, install func() error) error {
	pb := s.playbook()
	pinned, ok := pb.PinnedBy(requirementFiles)
	if _, err := os.Lstat(pb.Galaxy); !ok || err == nil { // a folder that was committed must not outlive its commit
		return install()
	}
	download := cache.Download{Name: "requirements", Inputs: pinned.Inputs, Workspace: s.workspace, Folder: pb.Galaxy}
	if s.cache.Restore(download) {
		return nil
	}
	err := install()
	if err == nil && pb.InstalledOnly(pinned) {
		s.cache.Save(download)
	}
	return err
}
