package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/plangate/plangate/policy"
)

const (
	inForceFact = "in_force"
	formerFact  = "once_in_force" // by part, the hashes that have been in force, oldest first
	rootsFact   = "roots"

	rulesPart  = "" // the other parts are queues
	formerKept = 100
)

// InForce is what a node has to have, to decide anything or to start any work. There is one for all the nodes.
type InForce struct {
	Format  string            `json:"format,omitempty"` // a hash of all that the program can store
	Rules   string            `json:"rules,omitempty"`  // as in Node, like the next
	Secrets map[string]string `json:"secrets,omitempty"`
	Roots   string            `json:"roots,omitempty"` // the version of policy.Roots
	Since   time.Time         `json:"since,omitzero"`  // of Rules and Secrets
}

// Lacks says what keeps a node from working under what is in force, or is empty.
func (f InForce) Lacks(n Node) string {
	if n.Rules != f.Rules {
		return "its configuration is not the one in force"
	}
	for _, queue := range slices.Sorted(maps.Keys(n.Secrets)) {
		if n.Secrets[queue] != f.Secrets[queue] {
			return "its secrets for the queue " + queue + " are not those in force"
		}
	}
	return ""
}

// Admits reports whether a node has what is in force.
func (f InForce) Admits(n Node) bool { return f.Lacks(n) == "" }

// InForce returns what is in force, which is nothing until a node has offered its own.
func (r reader) InForce(ctx context.Context) (InForce, error) {
	return jsonFact[InForce](ctx, r, inForceFact)
}

// WorkingNodes returns the live nodes that have what is in force.
func (r reader) WorkingNodes(ctx context.Context) ([]Node, error) {
	f, forceErr := r.InForce(ctx)
	nodes, err := r.Nodes(ctx)
	return slices.DeleteFunc(nodes, func(n Node) bool { return !f.Admits(n) }), cmp.Or(forceErr, err)
}

// Offer puts what a node has in force, if it may, and reports whether the node has what is in force then.
//
// What has never been in force may. What has been is most likely that of an old node which has restarted, so it has to
// wait until no node works under its successor, unless the offer is deliberate. Only a node that serves changes the rules.
func (t *Tx) Offer(ctx context.Context, n Node, deliberate bool) (admitted bool, err error) {
	f, err := t.InForce(ctx)
	if err != nil || f.Admits(n) || f.Rules != n.Rules && !n.Serves {
		return err == nil && f.Admits(n), err
	}
	former, err := jsonFact[map[string][]string](ctx, t.reader, formerFact)
	if err != nil {
		return false, err
	}
	nodes, err := t.Nodes(ctx)
	if err != nil {
		return false, err
	}
	rivalled := slices.ContainsFunc(nodes, func(other Node) bool { return f.Admits(other) && f.wouldDisplace(n, other) })
	if rivalled && !deliberate && f.wouldGoBack(n, former) {
		return false, nil
	}
	if f.Since, err = t.now(ctx); err != nil {
		return false, err
	}
	f.Rules = n.Rules
	f.Secrets = merged(f.Secrets, n.Secrets)
	former = merged(former, nil)
	for part, hash := range merged(n.Secrets, map[string]string{rulesPart: n.Rules}) {
		hashes := append(slices.DeleteFunc(former[part], func(old string) bool { return old == hash }), hash)
		former[part] = hashes[max(len(hashes)-formerKept, 0):]
	}
	return true, cmp.Or(setJSONFact(ctx, t, inForceFact, f), setJSONFact(ctx, t, formerFact, former))
}

func (f InForce) wouldDisplace(n, other Node) bool {
	if n.Rules != f.Rules {
		return other.Serves
	}
	return slices.ContainsFunc(other.Queues, func(queue string) bool {
		hash, shared := n.Secrets[queue]
		return shared && hash != f.Secrets[queue]
	})
}

func (f InForce) wouldGoBack(n Node, former map[string][]string) bool {
	if n.Rules != f.Rules {
		return slices.Contains(former[rulesPart], n.Rules)
	}
	for queue, hash := range n.Secrets {
		if hash != f.Secrets[queue] && slices.Contains(former[queue], hash) {
			return true
		}
	}
	return false
}

// merged is never nil.
func merged[V any](base, over map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

// Roots returns what has been found for the templates.
func (r reader) Roots(ctx context.Context) (policy.Roots, error) {
	return jsonFact[policy.Roots](ctx, r, rootsFact)
}

// SaveRoots stores them, and puts their version in force.
func (t *Tx) SaveRoots(ctx context.Context, roots policy.Roots) error {
	f, err := t.InForce(ctx)
	if err != nil {
		return err
	}
	f.Roots = roots.Version
	return cmp.Or(setJSONFact(ctx, t, rootsFact, roots), setJSONFact(ctx, t, inForceFact, f))
}

// jsonFact is the zero value if the fact was never set.
func jsonFact[T any](ctx context.Context, r reader, name string) (value T, err error) {
	text, err := r.Fact(ctx, name)
	if err != nil || text == "" {
		return value, err
	}
	err = json.Unmarshal([]byte(text), &value)
	return value, err
}

func setJSONFact[T any](ctx context.Context, t *Tx, name string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return t.SetFact(ctx, name, string(text))
}
