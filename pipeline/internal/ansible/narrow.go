package ansible

import (
	"context"
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

// NoMatchError is a request that names a host or a tag which the playbook does not have.
type NoMatchError string

func (e NoMatchError) Error() string { return string(e) }

// These find an option in the user's own arguments, however it is abbreviated or joined to others.
var (
	limitOption = regexp.MustCompile(`^(--lim|-[vbDkKJ]*l)`)
	tagsOption  = regexp.MustCompile(`^(--tag|-[vbDkKJ]*t)`)
)

// Narrow returns the playbook for only the hosts and tasks of a request. It never reaches beyond what its own arguments
// select, although Ansible lets a second --limit replace the first, and a second --tags add to it.
func (p Playbook) Narrow(ctx context.Context, q policy.Request) (Playbook, error) {
	if len(q.Tags) > 0 && slices.ContainsFunc(p.Args, tagsOption.MatchString) {
		return p, NoMatchError("ansible.args already has --tags, to which more tags would only add. Use --skip-tags.")
	}
	limit := terms(q.Limit)
	if len(limit) > 0 && slices.ContainsFunc(p.Args, limitOption.MatchString) {
		var err error
		if limit, err = p.ownHostsAmong(ctx, limit); err != nil {
			return p, err
		}
	}
	p.Args = slices.Concat(p.Args, option("limit", limit), option("tags", q.Tags), option("skip-tags", q.SkipTags))
	return p, nil
}

// patternTerm is what lies between the colons of a host pattern. Those in a subscript divide nothing.
var patternTerm = regexp.MustCompile(`(?:[^\s:\[\]]|\[[^\]]*\])+`)

// terms divides patterns at their colons, which Ansible no longer does once they are joined by commas.
func terms(patterns []string) (all []string) {
	for _, pattern := range patterns {
		name := strings.TrimLeft(pattern, "!&")
		parts := patternTerm.FindAllString(pattern, -1)
		if _, err := netip.ParseAddr(name); err == nil || strings.HasPrefix(name, "~") || len(parts) == 0 {
			parts = []string{pattern}
		}
		all = append(all, parts...)
	}
	return all
}

// option joins the values to their name, so that none can be read as an option itself.
func option(name string, values []string) []string {
	if len(values) == 0 {
		return nil
	}
	return []string{"--" + name + "=" + strings.Join(values, ",")}
}

func (p Playbook) ownHostsAmong(ctx context.Context, patterns []string) ([]string, error) {
	own, err := p.list(ctx)
	if err != nil {
		return nil, err
	}
	asked, err := p.list(ctx, option("limit", patterns)...)
	if err != nil {
		return nil, err
	}
	hosts := slices.DeleteFunc(asked.hosts, func(host string) bool { return !slices.Contains(own.hosts, host) })
	if len(hosts) == 0 {
		return nil, NoMatchError("--limit=" + strings.Join(patterns, ",") + " matches none of the hosts that ansible.args allows.")
	}
	return hosts, nil
}

// specialTags are Ansible's own, which no task needs to carry.
var specialTags = []string{"all", "always", "tagged", "untagged"}

// subscript is the end of a pattern such as web[0].
var subscript = regexp.MustCompile(`\[[-\d:]+\]$`)

// Match returns a NoMatchError for a pattern or a tag that Ansible would pass over. It runs no task.
// A playbook that cannot be listed passes, since its check says better what is wrong.
func (p Playbook) Match(ctx context.Context, q policy.Request) error {
	tags := slices.Concat(q.Tags, q.SkipTags)
	found, err := p.list(ctx, slices.Concat(option("limit", terms(q.Limit)), option("tags", tags))...)
	if _, refused := errors.AsType[*unlistable](err); refused {
		return nil
	} else if err != nil {
		return err
	}
	for _, term := range terms(q.Limit) {
		if slices.Contains(found.unknown, subscript.ReplaceAllString(strings.TrimLeft(term, "!&"), "")) {
			return NoMatchError("--limit=" + term + " matches nothing in the inventory.")
		}
	}
	if len(q.Limit) > 0 && len(found.hosts) == 0 {
		return NoMatchError("--limit=" + strings.Join(q.Limit, ",") + " matches none of the playbook's hosts.")
	}
	for _, tag := range tags {
		if !slices.Contains(specialTags, tag) && !slices.Contains(found.tags, tag) && !p.mayInclude(tag) {
			return NoMatchError("The tag " + tag + " matches no task of the playbook.")
		}
	}
	return nil
}

// listing is what Ansible says that it would run.
type listing struct {
	hosts, tags []string
	unknown     []string // the host patterns that matched nothing
}

// unlistable is a playbook or an inventory that Ansible refuses.
type unlistable struct{ exit }

func (u *unlistable) Error() string { return u.complaint() }

var (
	listedTags = regexp.MustCompile(`(?m)^ +TASK TAGS: \[(.*)\]$`)
	listedHost = regexp.MustCompile(`(?m)^ {6}(\S+)$`)
)

func (p Playbook) list(ctx context.Context, more ...string) (found listing, err error) {
	search, err := p.searchEnv(ctx, map[searchPath]string{})
	if bad, ok := errors.AsType[*badConfig](err); ok {
		return found, &unlistable{bad.exit}
	} else if err != nil {
		return found, err
	}
	var text []byte
	end, err := p.execute(ctx, &text, proc.Command{
		Path: p.Binary,
		Args: slices.Concat([]string{"--list-hosts", "--list-tags"}, p.Args, more),
		Env:  slices.Concat(p.baseEnv(), search, []string{"ANSIBLE_HOST_PATTERN_MISMATCH=warning"}),
	})
	if err != nil {
		return found, err
	}
	if end.status != 0 && !noHostSelected.MatchString(end.stderr) {
		return found, &unlistable{end}
	}
	for _, match := range patternIgnored.FindAllStringSubmatch(end.stderr, -1) {
		found.unknown = append(found.unknown, strings.TrimSpace(match[1]))
	}
	for _, match := range listedHost.FindAllSubmatch(text, -1) {
		found.hosts = append(found.hosts, string(match[1]))
	}
	for _, match := range listedTags.FindAllSubmatch(text, -1) {
		found.tags = append(found.tags, strings.Split(string(match[1]), ", ")...)
	}
	found.hosts = sortedSet(found.hosts)
	return found, nil
}
