package histories

import (
	"fmt"
	"slices"
)

func (p *player) edit() error {
	p.land(p.editRoot, p.editModule, p.editModule, p.addModule, p.toggleModule, p.toggleModule,
		p.moveModule, p.moveModule, p.moveRoot, p.editShared, p.toggleShared)
	return nil
}

// land lands one commit, of one of those kinds. Hidden authors are only ever mika, in a pull request of noor's, and only
// mika says who an address is: an answer from anyone else would make a second person a party to the lie.
func (p *player) land(kinds ...func(*Tree, Mark) string) Commit {
	c := Commit{Tree: p.tree.clone(), Author: pick(p, People...), Via: pick(p, Merged, Merged, Merged, Pushed, Pushed, Stacked, Unlinked)}
	mark := Mark(len(p.edits) + 1)
	c.Opener = c.Author
	if c.Via == Stacked || c.Via == Unlinked {
		c.Author = hider
		c.Opener = "noor"
		c.Email = fmt.Sprintf("laptop-%d@example.com", mark)
	}
	what := pick(p, kinds...)(&c.Tree, mark)
	e := &edit{Commit: c, what: fmt.Sprintf("%s, %s", what, c.Via)}
	p.edits[mark] = e
	p.tell("edit %d by %s: %s", mark, c.Author, e.what)

	rootMoved := c.Tree.Root.Dir != p.tree.Root.Dir
	p.tree = c.Tree
	p.gate.Land(c)
	if rootMoved {
		p.gate.Configure(p.env, p.tree.Root.Dir)
	}
	return c
}

const hider = "mika"

func marked(marks []Mark, mark Mark) []Mark { return append(slices.Clip(marks), mark) }

func (p *player) module(t *Tree) *Module { return &t.Modules[p.random.IntN(len(t.Modules))] }

func (p *player) editRoot(t *Tree, mark Mark) string {
	t.Root.Marks = marked(t.Root.Marks, mark)
	return "edits the root"
}

func (p *player) editModule(t *Tree, mark Mark) string {
	m := p.module(t)
	m.Marks = marked(m.Marks, mark)
	return "edits " + m.Dir
}

func (p *player) addModule(t *Tree, mark Mark) string {
	m := Module{File: File{Dir: p.newName("modules/m"), Marks: []Mark{mark}}}
	t.Modules = append(t.Modules, m)
	return "adds the unused " + m.Dir
}

func (p *player) toggleModule(t *Tree, mark Mark) string {
	m := p.module(t)
	m.Used = !m.Used
	p.editRoot(t, mark)
	return fmt.Sprintf("uses %s: %t", m.Dir, m.Used)
}

func (p *player) moveModule(t *Tree, mark Mark) string {
	m := p.module(t)
	from := m.Dir
	m.Dir = p.newName("modules/m")
	if m.Used {
		p.editRoot(t, mark)
	}
	if pick(p, true, false) {
		m.Marks = marked(m.Marks, mark)
	}
	return "moves " + from + " to " + m.Dir
}

func (p *player) moveRoot(t *Tree, _ Mark) string {
	t.Root.Dir = p.newName("root")
	return "moves the root to " + t.Root.Dir
}

func (p *player) editShared(t *Tree, mark Mark) string {
	t.Shared = marked(t.Shared, mark)
	return "edits " + SharedFile
}

func (p *player) toggleShared(t *Tree, mark Mark) string {
	t.ReadsShared = !t.ReadsShared
	p.editRoot(t, mark)
	return fmt.Sprintf("has the root read %s: %t", SharedFile, t.ReadsShared)
}
