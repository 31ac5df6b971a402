package pipeline

import (
	"cmp"
	"context"
	"fmt"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/terraform"
	"github.com/plangate/plangate/policy"
)

// claimState makes sure that the state which a job has just read is its environment's alone.
func (p *Pipeline) claimState(ctx context.Context, j *job) error {
	location, err := j.root.StateLocation()
	if err != nil {
		return j.terraformFailed("The state could not be read.", err)
	}
	found := &policy.StateIdentity{Location: p.Store.KeyedHash([]byte(location)), Lineage: j.state.Lineage}
	j.identity = found
	var verdict error
	err = p.change(ctx, j.env.Name, func(c *change) error {
		c.Env.Engine = terraform.Engine(j.root.Binary)
		if c.Env.Applied.Commit != "" && *found == (policy.StateIdentity{Location: c.Env.StateLocation, Lineage: c.Env.Lineage}) {
			return nil
		}
		owner, err := c.stateOwner(found)
		switch {
		case err != nil:
			return err
		case owner == nil:
			c.Env.UseState(*found)
			return nil
		case c.p.usesTerraform(owner.Name):
			verdict = sharedState(owner)
			return nil
		}
		verdict = &delay{why: "It has taken over from " + owner.Name + ".", routine: true}
		if err := c.p.handOver(ctx, c.tx, owner); err != nil {
			return err
		}
		return c.inherit(owner)
	})
	return cmp.Or(err, verdict)
}

// stateOwner returns the other environment whose state that is, if any. It notes in found one that only resembles it.
func (c *change) stateOwner(found *policy.StateIdentity) (*policy.Environment, error) {
	all, err := c.tx.Environments(c.ctx)
	for _, other := range all {
		switch {
		case other.Name == c.Env.Name:
		case c.Env.SharesState(*found, other):
			return other, nil
		case c.Env.ResemblesState(*found, other):
			found.CopyOf = other.Name
		}
	}
	return nil, err
}

func (p *Pipeline) usesTerraform(name string) bool {
	env := p.Config.Environments[name]
	return env != nil && env.Terraform != nil
}

func sharedState(owner *policy.Environment) error {
	next := fmt.Sprintf("Give this environment a backend, key or workspace of its own. To rename %s, remove it from the configuration.", owner.Name)
	if owner.StateLocation == "" {
		next += fmt.Sprintf(" If this state is only a copy, /plangate plan %s lets plangate tell the two apart.", owner.Name)
	}
	return failed(policy.Failure{
		Layer: policy.LayerGate, ByDesign: true, Next: next,
		Summary: fmt.Sprintf("This is the Terraform state of %s, so an approval here would change the resources of %[1]s.", owner.Name),
	})
}

// findEngine keeps an environment whose settings name no program on the engine that it has been using.
func findEngine(env *config.Environment, history *policy.Environment) (string, error) {
	binary, err := terraform.Find(cmp.Or(env.Terraform.Binary, history.Engine))
	if err != nil && env.Terraform.Binary == "" && history.Engine != "" {
		return "", fmt.Errorf("%s has been using %s, and changes engine only when terraform.binary says so: %w", env.Name, history.Engine, err)
	}
	return binary, err
}
