package pipeline

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/pipeline/internal/envtx"
	"github.com/plangate/plangate/storage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// releasedPipeline has a configuration with every key of the first release, and a fixed seal key.
func releasedPipeline(t *testing.T) *Pipeline {
	c := must(config.Load("testdata/released.yaml"))
	secrets := must(config.ReadSecrets(c, func(name string) (string, bool) {
		value, ok := map[string]string{
			"PLANGATE_SLACK_BOT_TOKEN": "xoxb-1", "PLANGATE_SLACK_SIGNING_SECRET": "signing",
			"PLANGATE_GITHUB_TOKEN": "ghp_1", "PLANGATE_DATABASE_URL": "postgres://db.example/plangate", "PASSWORD": "hunter2",
		}[name]
		return value, ok
	}))
	log := slog.New(slog.DiscardHandler)
	key := must(os.ReadFile("../storage/testdata/schema-2/key.txt"))
	store := must(storage.Open(t.Context(), storage.Options{Dir: t.TempDir(), SealKey: string(key), Log: log}))
	t.Cleanup(func() { _ = store.Close() })
	return must(New(Reader{Config: c, Store: store, Now: time.Now}, secrets, nil, log, metrics.New())).Pipeline()
}

// Another value would supersede every waiting card at the upgrade.
func TestReleasedSettingsKeepTheirHashes(t *testing.T) {
	p := releasedPipeline(t)
	for name, want := range map[string]string{
		"stg":  "b1b389c78c1f595610b51c7572c8a2c54dbb079d409748ef93698584dfd66743",
		"edge": "963b54c303e4f8a09e09fa655fe24665ffbef383db6271ee14e7f8f0975334bd",
		"prod": "5cb0afecb4b6f7e714eae040e943b04fd5d2d82749b0c2b83499b0eef6fdd8be",
	} {
		if got := p.catalog.Env(name).SettingsHash; got != want {
			t.Errorf("settings of %s = %s", name, got)
		}
	}
	if got := p.catalog.Env("prod").NodeFingerprint; got != "4903c64b0535b5cf27dce1100e84090cada0813d606295567e37cd548c96882c" {
		t.Errorf("site = %s", got)
	}
}

func TestAuditedConfigurationKeepsItsReleasedFields(t *testing.T) {
	p := releasedPipeline(t)
	if err := p.db.Batch(envtx.Finishing(t.Context()), func(b envtx.Batch) error { return auditConfiguration(b, p.Now()) }); err != nil {
		t.Fatal(err)
	}
	recorded := must(p.Store.Event(t.Context(), 1)).Settings
	wantFields(t, "", must(os.ReadFile("testdata/released-settings.json")), recorded)
}

// wantFields lets an object gain fields, and nothing else change.
func wantFields(t *testing.T, at string, want, got json.RawMessage) {
	var wanted, found map[string]json.RawMessage
	if json.Unmarshal(want, &wanted) == nil && json.Unmarshal(got, &found) == nil {
		for name := range wanted {
			wantFields(t, at+"."+name, wanted[name], found[name])
		}
	} else if !bytes.Equal(must(json.Marshal(want)), must(json.Marshal(got))) {
		t.Errorf("%s = %s, want %s", at, got, want)
	}
}
