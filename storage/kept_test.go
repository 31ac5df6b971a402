package storage

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"github.com/plangate/plangate/policy"
)

var keep = flag.Bool("keep", false, "write the database that testdata keeps for the newest schema")

var (
	keptFiles = []File{GuardrailLog, PlanFile, PlanText, WorkspaceFile}
	keptPost  = Post{Channel: "C1", TS: "1700000000.000100", Hash: "hash"}
	everyJob  = []Job{
		full[NoticeJob](), full[WorkJob](), full[PullPreviewJob](), full[CommentJob](), full[ClickJob](),
		full[CommandJob](), full[ReportJob](), full[ShowJob](), full[AnnounceJob](), full[AnswerJob](),
		full[ApproveAllJob](), full[MergeJob](), full[MergeCardJob](), full[MergeThreadJob](),
	}
)

// full returns a value with every field set, so that a new field is kept without anyone's remembering to.
func full[T any]() (value T) {
	populate(reflect.ValueOf(&value).Elem(), nil)
	return value
}

func populate(v reflect.Value, within []reflect.Type) {
	recursive := slices.Contains(within, v.Type())
	within = append(within, v.Type())
	switch {
	case recursive, !v.CanSet() && v.Kind() != reflect.Struct:
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`{"x":1}`))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			populate(field, within)
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		populate(v.Elem(), within)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		populate(v.Index(0), within)
	case v.Kind() == reflect.Map:
		key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		populate(key, within)
		populate(element, within)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, element)
	case v.Kind() == reflect.String:
		v.SetString("x")
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

// fill stores every kind of row. In them all, each name is "x" and each number 1.
func fill(t *testing.T, s *Store) {
	ctx := t.Context()
	run, event := full[policy.Run](), full[Event]()
	run.ID, run.State, event.Shown = 0, policy.Waiting, run.Shown()
	must(t, s.Update(ctx, func(tx *Tx) error {
		must(t, tx.SaveRun(ctx, &run))
		must(t, tx.SaveMerge(ctx, new(full[policy.Merge]())))
		must(t, tx.AddToMerge(ctx, &run))
		must(t, tx.SaveEnvironment(ctx, new(full[policy.Environment]())))
		must(t, tx.SaveReport(ctx, new(full[policy.Report]())))
		must(t, tx.SavePullPreview(ctx, "x", 1, new(full[policy.PullPreview]())))
		if first, err := tx.FirstTime(ctx, "x"); err != nil || !first {
			t.Errorf("a new request is not the first: %v", err)
		}
		for _, job := range everyJob {
			must(t, tx.Enqueue(ctx, job))
		}
		return nil
	}))
	record(t, s, event, event)
	for _, name := range keptFiles {
		_, err := seal(t, s, run.ID, name, []byte(name))
		must(t, err)
	}
	must(t, s.Join(ctx, full[Node]()))
	_, err := s.AcquireLease(ctx, Lease{"x", "x"})
	must(t, err)
	must(t, s.PinAccount(ctx, "x", 1))
	must(t, s.SaveProvenance(ctx, "x", "x", full[Provenance]()))
	must(t, s.Update(ctx, func(tx *Tx) error { return tx.SaveAttribution(ctx, full[policy.Attribution]()) }))
	must(t, s.Update(ctx, func(tx *Tx) error { return tx.SaveMembership(ctx, full[policy.Membership]()) }))
	must(t, s.SaveListing(ctx, full[policy.Listing]()))
	must(t, s.SavePost(ctx, "x", keptPost))
}

// wantWhole reads back all that fill stored, and goes on with the record.
func wantWhole(t *testing.T, s *Store) {
	ctx := t.Context()
	wantStored(t, s, `SELECT body FROM runs`)(s.OpenRun(ctx, "x"))
	wantStored(t, s, `SELECT body FROM environments`)(s.Environment(ctx, "x"))
	wantStored(t, s, `SELECT body FROM reports`)(s.Report(ctx, 1))
	wantStored(t, s, `SELECT body FROM trials`)(s.PullPreview(ctx, "x", 1, "x"))
	wantStored(t, s, `SELECT body FROM commits`)(s.Provenance(ctx, "x", "x", "x"))
	wantStored(t, s, `SELECT body FROM events WHERE id = 2`)(s.LastEvent(ctx, 1))
	if teams, err := s.Memberships(ctx, []policy.Team{"x"}); len(teams) > 0 || err != nil { // since schema 4
		wantStored(t, s, `SELECT body FROM teams`)(teams["x"], err)
	}
	attributions, err := s.Attributions(ctx)
	if rows, _ := column[string](ctx, s.reader, `SELECT id FROM attributions`); len(rows) > 0 || err != nil { // schema 2 has none
		wantStored(t, s, `SELECT body FROM attributions`)(attributions["x"], err)
	}
	if merge, err := s.MergeOf(ctx, 1); merge != 0 || err != nil { // schemas 2 and 3 have none
		wantStored(t, s, `SELECT body FROM merges`)(s.Merge(ctx, merge))
		wantStored(t, s, `SELECT body FROM listings`)(body[policy.Listing](ctx, s.reader, `SELECT body FROM listings`))
	}
	wantStored(t, s, `SELECT body FROM nodes`)(body[Node](ctx, s.reader, `SELECT body FROM nodes`))
	for _, name := range keptFiles {
		if content, _, err := unseal(t, s, 1, name); err != nil || File(content) != name {
			t.Errorf("%s holds %q, %v", name, content, err)
		}
	}
	if accounts, err := s.Accounts(ctx); err != nil || accounts["x"] != 1 {
		t.Errorf("accounts = %v, %v", accounts, err)
	}
	if post, err := s.Post(ctx, "x"); err != nil || post != keptPost {
		t.Errorf("post = %v, %v", post, err)
	}
	must(t, s.RenewLease(ctx, Lease{"x", "x"}))
	wantJobsWhole(t, s)
	must(t, s.Update(ctx, func(tx *Tx) error {
		first, err := tx.FirstTime(ctx, "x")
		if first {
			t.Error("a request that was handled would be handled again")
		}
		return err
	}))

	next := &policy.Run{Env: "y", State: policy.Planning}
	must(t, save(t, s, next))
	record(t, s, Event{Run: next.ID})
	if v, err := s.Verify(ctx, Head{}); err != nil || len(v.Faults) != 0 || v.Events < 3 || next.ID != 2 {
		t.Errorf("after run %d, verdict = %+v, %v", next.ID, v, err)
	}
}

func wantJobsWhole(t *testing.T, s *Store) {
	jobs := listJobs(t, s, river.NewJobListParams())
	if len(jobs) == 0 {
		t.Error("the jobs are gone")
	}
	for _, row := range jobs {
		i := slices.IndexFunc(everyJob, func(job Job) bool { return job.route().kind == row.Kind })
		if i < 0 {
			t.Fatalf("nothing runs a job of kind %s any more", row.Kind)
		}
		read := envelope[Job]{reflect.New(reflect.TypeOf(everyJob[i])).Interface().(Job)}
		must(t, json.Unmarshal(row.EncodedArgs, &read))
		wantNothingLost(t, row.Kind, row.EncodedArgs, read)
	}
}

func wantStored(t *testing.T, s *Store, query string) func(read any, err error) {
	return func(read any, err error) {
		t.Helper()
		must(t, err)
		var stored []byte
		must(t, s.db.QueryRowContext(t.Context(), query).Scan(&stored))
		wantNothingLost(t, query, stored, read)
	}
}

func wantNothingLost(t *testing.T, what string, stored []byte, read any) {
	t.Helper()
	written, err := json.Marshal(read)
	must(t, err)
	var before, after any
	must(t, json.Unmarshal(stored, &before))
	must(t, json.Unmarshal(written, &after))
	for _, path := range lost("", before, after) {
		t.Errorf("%s: %s was lost on reading; a field that is renamed or removed needs a migration", what, path)
	}
}

// lost lists the values of one JSON document that another lacks.
func lost(path string, before, after any) (paths []string) {
	switch before := before.(type) {
	case map[string]any:
		after, _ := after.(map[string]any)
		for key, value := range before {
			paths = append(paths, lost(path+"."+key, value, after[key])...)
		}
	case []any:
		after, _ := after.([]any)
		if len(after) != len(before) {
			return []string{path}
		}
		for i, value := range before {
			paths = append(paths, lost(path+"[]", value, after[i])...)
		}
	default:
		if before != after {
			return []string{path}
		}
	}
	return paths
}

func testEveryKindOfRow(t *testing.T, o Options) {
	s := open(t, o)
	fill(t, s)
	wantWhole(t, s)
}

func TestKeptDatabasesOpenWhole(t *testing.T) {
	t.Parallel()
	s := open(t, emptySQLite(t))
	provider, err := s.migrator()
	must(t, err)
	version, err := provider.GetDBVersion(t.Context())
	must(t, err)
	newest := filepath.Join("testdata", fmt.Sprintf("schema-%d", version))
	if *keep {
		writeKept(t, s, newest)
	}
	kept, err := filepath.Glob(filepath.Join("testdata", "schema-*"))
	if err != nil || !slices.Contains(kept, newest) {
		t.Fatalf("%s is missing: testdata/README.md says how to add it (%v)", newest, err)
	}
	for _, dir := range kept {
		t.Run(filepath.Base(dir), func(t *testing.T) { wantWhole(t, openKept(t, dir)) })
	}
}

func writeKept(t *testing.T, s *Store, dir string) {
	fill(t, s)
	backup := filepath.Join(t.TempDir(), databaseFile)
	must(t, s.Backup(t.Context(), backup))
	database, err := os.ReadFile(backup)
	must(t, err)
	must(t, os.MkdirAll(dir, 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "key.txt"), fmt.Appendf(nil, "# Seals nothing but test data.\n%s\n", s.key), 0o644))
	file, err := os.Create(filepath.Join(dir, databaseFile+".gz"))
	must(t, err)
	zipped := gzip.NewWriter(file)
	_, err = zipped.Write(database)
	must(t, err)
	must(t, zipped.Close())
	must(t, file.Close())
}

func openKept(t *testing.T, dir string) *Store {
	key, err := os.ReadFile(filepath.Join(dir, "key.txt"))
	must(t, err)
	zipped, err := os.ReadFile(filepath.Join(dir, databaseFile+".gz"))
	must(t, err)
	unzipped, err := gzip.NewReader(bytes.NewReader(zipped))
	must(t, err)
	database, err := io.ReadAll(unzipped)
	must(t, err)
	o := emptySQLite(t)
	o.Dir, o.SealKey = t.TempDir(), string(key)
	must(t, os.WriteFile(filepath.Join(o.Dir, databaseFile), database, 0o600))
	return open(t, o)
}
