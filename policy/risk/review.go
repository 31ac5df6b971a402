package risk

import (
	"cmp"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// Resource is an entry of a plan's resource_changes. Its values are JSON.
type Resource struct {
	Type            string
	Data            bool
	Before          string
	After           string
	AfterUnknown    string
	BeforeSensitive string
	AfterSensitive  string
}

// Review judges one plan. It is told of each resource, and of the configuration, in any order.
// It keeps only the attributes that rules read, and only of the changes that cannot be judged by themselves.
type Review struct {
	book          Book
	chapters      map[string]*chapter
	configuration configuration
	accounts      accounts
	documents     map[string][]document // those read during the apply, by address without keys

	waiting  []comparison
	former   map[topic][]predecessor // what each rule's subjects were like
	renamed  map[topic]object        // what is deleted, by its identifier
	replaced map[topic]bool          // the subjects that a resource of some type is created for
	owners   map[owner]bool
	last     map[*form]precedent
	risks    map[string][]policy.Risk
}

// precedent is a change that was judged by itself. The next instance of its resource mostly changes in the same way.
type precedent struct {
	*entry
	risks []policy.Risk
}

// topic is what makes two objects comparable: a rule, and what they are about.
type topic struct{ rule, resource, subject string }

type predecessor struct {
	object
	address string
}

// owner is a resource that is created or deleted, by one of its handles.
type owner struct {
	resource string
	handle   string
	deleted  bool
}

// NewReview starts on a plan, with the built-in rules and whatever the books add or silence.
func NewReview(books ...Book) *Review {
	var b Book
	for _, book := range books {
		b.Rules = append(b.Rules, book.Rules...)
		b.Silence = append(b.Silence, book.Silence...)
	}
	return &Review{
		book: b, chapters: b.chapters(), configuration: configuration{unsettled: map[string]bool{}},
		accounts: accounts{}, documents: map[string][]document{},
		former: map[topic][]predecessor{}, renamed: map[topic]object{}, replaced: map[topic]bool{},
		owners: map[owner]bool{}, last: map[*form]precedent{}, risks: map[string][]policy.Risk{},
	}
}

// Add takes note of a resource, even if it does not change.
func (r *Review) Add(change policy.Change, resource Resource) {
	if strings.Contains(resource.AfterUnknown, "true") {
		r.configuration.unsettled[policy.ResourceOf(change.Address)] = true
	}
	if resource.Data {
		r.addDocument(change.Address, resource)
		return
	}
	r.accounts.learn(resource.Before)
	chapter := r.chapters[resource.Type]
	kind := change.Kind()
	acts := slices.Contains([]policy.Kind{policy.Create, policy.Update, policy.Replace, policy.Delete}, kind)
	if kind == policy.Forget && len(change.Actions) > 1 { // it has a successor
		kind = policy.Replace
		acts = true
	}
	// Only a network rule's subject is an id. Another's name may be that of something in another account.
	standing := func(f *form) bool { return f.When == opens && len(f.Of) > 0 }
	if chapter == nil || change.Deposed != "" || !acts && !slices.ContainsFunc(chapter.forms, standing) {
		return
	}
	e := chapter.read(change.Address, kind, resource)
	if chapter.owner && acts {
		r.addOwner(e)
	}
	for _, f := range chapter.forms {
		if acts || standing(f) {
			r.remember(e, f)
		}
		if acts {
			r.consider(e, f)
		}
	}
}

func (r *Review) addOwner(e *entry) {
	if e.kind == policy.Update {
		return
	}
	for _, handle := range texts(block{own: e.before()}.at(handles...)) {
		r.owners[owner{resource: e.resource, handle: handle, deleted: true}] = true
	}
	for _, handle := range texts(block{own: e.after()}.at(handles...)) {
		r.owners[owner{resource: e.resource, handle: handle}] = true
	}
}

// remember keeps what other changes may be compared with.
func (r *Review) remember(e *entry, f *form) {
	if f.When == deleted && e.kind == policy.Create {
		r.replaced[topic{rule: f.Name, resource: e.resource, subject: e.will(f).subject()}] = true
	}
	if len(f.Of) == 0 && (e.kind != policy.Delete || !e.named()) {
		return
	}
	was := e.was(f)
	if subject := was.subject(); subject != "" {
		about := topic{rule: f.Name, subject: subject}
		r.former[about] = append(r.former[about], predecessor{object: was, address: e.address})
	}
	if e.kind == policy.Delete {
		r.renamed[identify(e.resource, was)] = was
	}
}

// identify gives an object's own name, or else its subject, or else nothing.
func identify(resource string, o object) topic {
	names := append(texts(block{own: o.top}.at(identifiers...)), o.subject())
	return topic{rule: o.Name, resource: resource, subject: names[0]}
}

// consider judges a change at once, unless the rest of the plan could bear on it.
func (r *Review) consider(e *entry, f *form) {
	if (e.kind == policy.Delete) != (f.When == deleted) || e.kind != policy.Delete && !e.touches(f) || r.book.silences(f.Name, e.address) {
		return
	}
	if last, ok := r.last[f]; ok && e.sameAs(last.entry, f) {
		r.note(e.address, last.risks)
		return
	}
	c := comparison{object: e.will(f), address: e.address, resource: e.resource, kind: e.kind, plan: r}
	switch e.kind {
	case policy.Create:
	case policy.Delete:
		c.object = e.was(f)
	default:
		c.follow(e.was(f))
	}
	if !c.existed || len(f.Of) > 0 || f.When == grants || marked(c.top.marks) {
		r.waiting = append(r.waiting, c)
		return
	}
	r.last[f] = precedent{entry: e, risks: r.judge(c)}
	r.note(e.address, r.last[f].risks)
}

// follow makes was the former self, unless it was about something else, as an attachment to another role is.
func (c *comparison) follow(was object) {
	if subject := c.subject(); subject == "" || subject == was.subject() {
		c.earlier = []object{was}
		c.existed = true
	}
}

// Risks returns what the plan makes worse, by address and gravest first. Like changes share one list.
func (r *Review) Risks() map[string][]policy.Risk {
	for _, c := range r.waiting {
		if name := identify(c.resource, c.object); c.kind == policy.Create && name.subject != "" {
			if was, ok := r.renamed[name]; ok {
				c.follow(was)
			}
		}
		for _, p := range r.former[topic{rule: c.Name, subject: c.subject()}] {
			if p.address != c.address {
				c.earlier = append(c.earlier, p.object)
			}
		}
		r.note(c.address, r.judge(c))
	}
	r.waiting = nil
	for _, risks := range r.risks {
		slices.SortStableFunc(risks, policy.Risk.Compare)
	}
	return r.risks
}

func (r *Review) judge(c comparison) (risks []policy.Risk) {
	if c.Existing && !c.existed || c.Each == "" && !(block{top: c.top, own: c.top}).meets(c.Rule) || r.sharesFate(c) {
		return nil
	}
	for _, f := range judges[c.When](c) {
		risks = append(risks, c.risk(f))
	}
	return distinct(risks)
}

func (r *Review) note(address string, risks []policy.Risk) {
	if len(risks) == 0 {
		return
	}
	if noted := r.risks[address]; noted != nil {
		risks = distinct(slices.Concat(noted, risks))
	}
	r.risks[address] = risks
}

// sharesFate reports whether what c is about, by `with`, is itself new or going, and so has nothing to lose.
func (r *Review) sharesFate(c comparison) bool {
	if len(c.With) == 0 {
		return false
	}
	named := block{own: c.top}.at(c.Of...)
	handle := cmp.Or(texts(named)...)
	return anyUnknown(named) && c.kind == policy.Create || slices.ContainsFunc(c.With, func(resource string) bool {
		return r.owners[owner{resource: resource, handle: handle, deleted: c.kind == policy.Delete}]
	})
}
