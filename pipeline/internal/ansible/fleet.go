package ansible

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/plangate/plangate/policy"
)

// mostChecks bounds the search for hosts that are down. Each one can stop a check before it comes to the next.
const mostChecks = 6

//go:embed plangate_fleet.py
var fleetPlugin []byte

// CheckFleet is Check without the hosts in leaveOut, and without those that turn out to be down.
// A host that is down can stop the others, as under `serial` or `any_errors_fatal`, and shifts their batches.
// So the check is made again without it, which is how the apply will run.
func (p Playbook) CheckFleet(ctx context.Context, leaveOut []string) (policy.Preview, error) {
	return p.checkFleet(ctx, leaveOut, func(*roll) bool { return true })
}

// RecheckFleet is CheckFleet for a run that is approved. If the playbook stops for a host that is down, that stays
// a problem, since nobody has chosen to go on without it.
func (p Playbook) RecheckFleet(ctx context.Context, leaveOut []string) (policy.Preview, error) {
	return p.checkFleet(ctx, leaveOut, func(r *roll) bool { return r.Finished })
}

func (p Playbook) checkFleet(ctx context.Context, leaveOut []string, mayGoOn func(*roll) bool) (policy.Preview, error) {
	var down, reasons []string
	for checks := 1; ; checks++ {
		p.roll = &roll{LeaveOut: slices.Concat(leaveOut, down)}
		preview, err := p.Check(ctx)
		lost, why := p.roll.down()
		nobodyLeft := preview.Problem == policy.NoHostReached && p.roll.Finished
		if err == nil && len(lost) > 0 && !nobodyLeft && checks < mostChecks && mayGoOn(p.roll) {
			down = append(down, lost...)
			reasons = append(reasons, why...)
			continue
		}
		if preview.Problem == policy.NoHostReached && len(down) > 0 { // there is no rest to go on with
			preview.Error = quote(append(reasons, why...))
			preview.LeftOut = leaveOut
			return preview, err
		}
		preview.LeftOut = p.roll.leftOut()
		preview.WhyLeftOut = quote(reasons)
		return preview, err
	}
}

// ApplyFleet is Apply without the hosts in leaveOut. It also returns those that are now behind: the ones left out,
// and any that dropped out. These are no problem, so long as all the others came to the playbook's end.
func (p Playbook) ApplyFleet(
	ctx context.Context,
	preview policy.Preview,
	leaveOut []string,
	log io.Writer,
) (_ Result, behind []string, err error) {
	p.roll = &roll{LeaveOut: leaveOut}
	result, err := p.Apply(ctx, preview, log)
	down, _ := p.roll.down()
	if err == nil && p.roll.finishedWithout(down) {
		result.Problem = ""
		result.Error = ""
	}
	return result, sortedSet(append(p.roll.leftOut(), down...)), err
}

// roll is the file that plangate_fleet.py reads at the start of a run, and writes at its end.
type roll struct {
	LeaveOut []string `json:"leave_out"`
	Matched  []string `json:"matched"`  // by some play, whether left out or not, and under their real names
	Finished bool     `json:"finished"` // Ansible gave up on no host, batch, play or playbook, except for those hosts that it lost

	file *os.File // kept open, since the playbook could put a link in its place
	run  run
}

// open puts the plugin into a folder of callback plugins, and returns its environment. A nil roll does nothing.
func (r *roll) open(dir string) (env []string, err error) {
	if r == nil {
		return nil, nil
	}
	if err := os.WriteFile(filepath.Join(dir, "plangate_fleet.py"), fleetPlugin, 0o600); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "roll.json")
	text, _ := json.Marshal(r) // plain data cannot fail
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return nil, err
	}
	r.file, err = os.Open(path)
	return []string{"PLANGATE_FLEET=" + path}, err
}

// close reads what the plugin wrote. It fails if a host took part that was to be left out, so that a preview
// which could not leave it out never leads to an apply.
func (r *roll) close(ended run) error {
	if r == nil {
		return nil
	}
	defer func() { _ = r.file.Close() }()
	r.run = ended
	var written roll
	if json.NewDecoder(r.file).Decode(&written) == nil { // a run that was stopped may leave half of it
		r.Matched = written.Matched
		r.Finished = written.Finished
	}
	for _, e := range ended.events {
		if e.Kind == kindResult && slices.Contains(r.LeaveOut, e.Host) {
			return fmt.Errorf("%s was to be left out, but plangate's plugin did not work with this Ansible", e.Host)
		}
	}
	return nil
}

// leftOut drops the hosts that no play is for any longer, which only a finished run can tell.
func (r *roll) leftOut() []string {
	return sortedSet(slices.DeleteFunc(slices.Clone(r.LeaveOut), func(host string) bool {
		return r.Finished && !slices.Contains(r.Matched, host)
	}))
}

// down returns the hosts that Ansible lost, with its words. Under ignore_unreachable, those are the ones that never
// answered. There are none if any has an alias, since it could not be named to Ansible again.
func (r *roll) down() (hosts, reasons []string) {
	events := r.run.events
	if len(events) == 0 {
		return nil, nil
	}
	recap := events[len(events)-1].Recap
	reached := reachedHosts(events)
	for _, e := range events {
		if e.Kind != kindResult || e.Status != statusUnreachable || slices.Contains(hosts, e.Host) {
			continue
		}
		if !slices.Contains(r.Matched, e.Host) {
			return nil, nil
		}
		if recap[e.Host].Unreachable > 0 || !slices.Contains(reached, e.Host) {
			hosts = append(hosts, e.Host)
			reasons = append(reasons, e.whyUnreachable())
		}
	}
	return hosts, reasons
}

// statusUnreachableHosts is how Ansible ends if it lost a host, even if a task failed as well.
const statusUnreachableHosts = 4

// finishedWithout reports whether the loss of these hosts is all that was wrong with a real run, and others remain.
func (r *roll) finishedWithout(down []string) bool {
	if !r.Finished || len(down) == 0 || r.run.status != statusUnreachableHosts {
		return false
	}
	rest := run{events: slices.DeleteFunc(slices.Clone(r.run.events), func(e event) bool {
		return e.Kind == kindResult && slices.Contains(down, e.Host) && e.Status != statusFailed
	})}
	failed, _ := failures(rest.events)
	problem, _ := rest.problem(realMode)
	return len(failed) == 0 && problem == ""
}
