package storage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/plangate/plangate/policy"
)

const (
	formatFact  = "format"
	upgradeFact = "upgrade_wanted_at"

	handOverPoll   = 250 * time.Millisecond
	firstWithClock = 2 // of the schemas
)

// ErrOutdated means that a newer plangate has taken the database over.
var ErrOutdated = errors.New("a newer plangate has taken over the database: upgrade this one")

// format is all that a program can store. A record is written back whole, so a program must not touch
// the database of one that knows a field which it does not.
type format struct {
	Schema int      `json:"schema"`
	Fields []string `json:"fields"` // sorted paths in the JSON of the records
}

// records and jobKinds are all that is stored as JSON, and that nodes of two versions would read differently.
var (
	records = map[string]reflect.Type{
		"run":         reflect.TypeFor[policy.Run](),
		"environment": reflect.TypeFor[policy.Environment](),
		"report":      reflect.TypeFor[policy.Report](),
		"pull":        reflect.TypeFor[policy.PullPreview](),
		"attribution": reflect.TypeFor[policy.Attribution](),
		"roots":       reflect.TypeFor[policy.Roots](),
		"team":        reflect.TypeFor[policy.Membership](),
		"merge":       reflect.TypeFor[policy.Merge](),
		"listing":     reflect.TypeFor[policy.Listing](),
		"commit":      reflect.TypeFor[Provenance](),
		"event":       reflect.TypeFor[Event](),
	}
	jobKinds = []Job{
		NoticeJob{}, WorkJob{}, PullPreviewJob{}, PullRootsJob{}, CommentJob{}, ClickJob{}, CommandJob{}, ApproveAllJob{},
		ShowJob{}, ReportJob{}, AnnounceJob{}, AnswerJob{}, MergeJob{}, MergeCardJob{}, MergeThreadJob{},
	}
)

var ownFormat = sync.OnceValue(func() (f format) {
	files, _ := fs.ReadDir(migrations, "migrations") // embedded
	number, _, _ := strings.Cut(files[len(files)-1].Name(), "_")
	f.Schema, _ = strconv.Atoi(number)
	for name, record := range records {
		f.Fields = append(f.Fields, fieldsOf(record, name, nil)...)
	}
	for _, job := range jobKinds {
		f.Fields = append(f.Fields, fieldsOf(reflect.TypeOf(job), job.route().kind, nil)...)
	}
	slices.Sort(f.Fields)
	return f
})

var ownFormatHash = sync.OnceValue(func() string { return ownFormat().hash() })

func fieldsOf(t reflect.Type, path string, within []reflect.Type) (paths []string) {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Map:
		return fieldsOf(t.Elem(), path, within)
	case kind != reflect.Struct, slices.Contains(within, t):
		return nil
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		at := path + "." + cmp.Or(name, field.Name)
		switch {
		case field.Anonymous && name == "":
			at = path
		case name == "-" || !field.IsExported():
			continue
		default:
			paths = append(paths, at)
		}
		paths = append(paths, fieldsOf(field.Type, at, append(slices.Clip(within), t))...)
	}
	return paths
}

func (f format) hash() string { return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, f))) }

// mayFollow refuses a program that would lose what another has stored. Only a migration removes a field.
func (f format) mayFollow(stored format) error {
	if f.Schema > stored.Schema {
		return nil
	}
	if f.Schema < stored.Schema {
		return ErrOutdated
	}
	for _, field := range stored.Fields {
		if _, known := slices.BinarySearch(f.Fields, field); !known {
			return fmt.Errorf("%w, which would lose %s", ErrOutdated, field)
		}
	}
	return nil
}

// Outdated returns ErrOutdated if the format in force is not this program's.
func (f InForce) Outdated() error {
	if f.Format != "" && f.Format != ownFormatHash() {
		return ErrOutdated
	}
	return nil
}

// takeFormat puts this program's format in force. Nodes of another stop as soon as they see that.
func (t *Tx) takeFormat(ctx context.Context) error {
	f, err := t.InForce(ctx)
	if err != nil || f.Format == ownFormatHash() {
		return err
	}
	if err := t.checkFormat(ctx); err != nil {
		return err
	}
	f.Format = ownFormatHash()
	_, err = t.exec(ctx, `DELETE FROM facts WHERE name = $1`, upgradeFact)
	return cmp.Or(err, setJSONFact(ctx, t, formatFact, ownFormat()), setJSONFact(ctx, t, inForceFact, f))
}

func (r reader) checkFormat(ctx context.Context) error {
	stored, err := jsonFact[format](ctx, r, formatFact)
	return cmp.Or(err, ownFormat().mayFollow(stored))
}

// UpgradeWaits reports whether a newer plangate is waiting for the applies to end, so that no other should start.
func (r reader) UpgradeWaits(ctx context.Context) (bool, error) {
	found, err := column[string](ctx, r, `SELECT value FROM facts WHERE name = $1`, upgradeFact)
	if err != nil || len(found) == 0 {
		return false, err
	}
	asked, _ := strconv.ParseInt(found[0], 10, 64) // one that cannot be read is long ago
	now, err := r.now(ctx)
	return now.Sub(time.UnixMilli(asked)) < leaseTerm, err
}

// takeOver waits until no older node can write any more. An apply cannot be handed over, so it waits for those first,
// while the older nodes go on deciding. It uses only what the older schemas have too.
//
// The older nodes can never start again, so a node that could not work in their place is refused first.
func (s *Store) takeOver(ctx context.Context, o Options) error {
	schema, err := s.schema(ctx)
	if err != nil || schema < firstWithClock || schema > ownFormat().Schema { // migrate deals with those
		return err
	}
	if err := s.loadKey(ctx, o); err != nil {
		return err
	}
	migrating := schema < ownFormat().Schema
	var said string
	for ticks := time.Tick(handOverPoll); ; {
		var awaited string
		err := s.Update(ctx, func(tx *Tx) (err error) {
			awaited, err = tx.tryTakeOver(ctx, o, migrating)
			return err
		})
		if err != nil || awaited == "" {
			return err
		}
		if awaited != said {
			s.log.Info("waiting to take over from an older plangate", "for", awaited)
			said = awaited
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// tryTakeOver says what there is to wait for, if anything.
func (t *Tx) tryTakeOver(ctx context.Context, o Options, migrating bool) (awaited string, err error) {
	nodes, err := t.Nodes(ctx)
	if err := cmp.Or(err, t.checkFormat(ctx)); err != nil {
		return "", err
	}
	older := slices.DeleteFunc(nodes, func(n Node) bool { return n.Format == ownFormatHash() })
	if len(older) == 0 {
		return "", t.takeFormat(ctx)
	}
	if i := slices.IndexFunc(older, func(n Node) bool { return n.Format == "" }); i >= 0 {
		return "", fmt.Errorf("%w: the plangate on %s is of a release that cannot hand over. This once, stop every node before starting any of this release; "+
			"one that was killed counts for %s more", ErrDisagree, older[i].Host, leaseTerm)
	}
	f, err := t.InForce(ctx)
	if err := cmp.Or(err, checkDataDir(o.Dir, older)); err != nil {
		return "", err
	}
	if f.Outdated() != nil {
		if o.Worker && slices.ContainsFunc(older, func(n Node) bool { return n.Serves }) { // or none would be left to serve
			return "a `plangate serve` of this version to start", nil
		}
		applying, err := column[string](ctx, t.reader, `SELECT env FROM runs JOIN leases ON leases.name = runs.env
			WHERE is_open AND state = $1 AND leases.expires_at >= (SELECT ms FROM clock) ORDER BY env`, policy.Applying)
		if err != nil || len(applying) > 0 {
			return "the apply of " + strings.Join(applying, ", "), cmp.Or(err, t.setFactToNow(ctx, upgradeFact))
		}
	}
	if migrating {
		awaited = "the plangate on " + older[0].Host + " to stop"
	}
	return awaited, t.takeFormat(ctx)
}
