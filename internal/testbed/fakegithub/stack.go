package fakegithub

import "github.com/google/go-github/v66/github"

// Stack is pull requests of which each builds on the one before, and which are merged in one operation.
// GitHub does not document what that leaves on the branch, so a test can choose.
type Stack struct {
	Layers []PullRequest // from the bottom; only their titles, authors and commits count
	Style  Style
	Merger string
	// Listed, unless empty, lands all the layers as if they were one pull request. Its commits list these layers, from 0.
	Listed []int
}

type stackJSON struct {
	Size     int                       `json:"size"`
	Position int                       `json:"position"`
	Base     *github.PullRequestBranch `json:"base"`
}

type stackedPullJSON struct {
	*github.PullRequest
	Stack *stackJSON `json:"stack,omitempty"`
}

// MergeStack opens and merges a stack, and returns the new head of main.
func (repo *Repo) MergeStack(stack Stack) (sha string, err error) {
	return repo.update(func() (move, error) {
		merger, err := repo.server.actor(stack.Merger)
		if err != nil {
			return move{}, err
		}
		layers, err := repo.draftLayers(stack.Layers)
		if err != nil {
			return move{}, err
		}
		m := move{branch: defaultBranch, before: repo.tip(defaultBranch), kind: merged, actor: merger, pull: layers[len(layers)-1]}
		m.after = m.before
		land := func(p *pull, listed, ended []*pull) {
			for _, c := range repo.landOn(p, m.after, stack.Style, merger) {
				c.pulls = listed
				m.after = c
			}
			for _, layer := range ended {
				layer.closed = true
				layer.merger = merger
				layer.result = m.after
			}
		}
		if len(stack.Listed) == 0 {
			for i, layer := range layers {
				land(layer, layers[i:i+1], layers[i:i+1])
			}
		} else {
			var listed []*pull
			for _, i := range stack.Listed {
				listed = append(listed, layers[i])
			}
			whole := *listed[len(listed)-1]
			whole.commits = nil
			for _, layer := range layers {
				whole.commits = append(whole.commits, layer.commits...)
			}
			land(&whole, listed, layers)
		}
		if err := repo.store(map[string]*commit{m.ref(): m.after, m.pull.ref(): m.pull.head()}); err != nil {
			return move{}, err
		}
		repo.record(m)
		return m, nil
	})
}

func (repo *Repo) draftLayers(requests []PullRequest) (layers []*pull, err error) {
	for i, request := range requests {
		p, err := repo.draftPull(request)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			p.base = layers[i-1].branch
			p.commits[0].parents[0] = layers[i-1].head()
		}
		p.stack = &stackJSON{Size: len(requests), Position: i + 1, Base: &github.PullRequestBranch{Ref: new(defaultBranch)}}
		repo.pulls = append(repo.pulls, p)
		layers = append(layers, p)
	}
	return layers, nil
}

// landOn makes the commits that GitHub would add to base.
func (repo *Repo) landOn(p *pull, base *commit, style Style, merger *User) []*commit {
	switch style {
	case Squash:
		return []*commit{repo.squash(p, base)}
	case Rebase:
		return repo.rebase(p, base, merger)
	default:
		return []*commit{repo.mergeCommit(p, base, merger, webFlow)}
	}
}
