package explain

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/origin"
)

var (
	// machineType matches the resources whose destruction wipes a host.
	machineType = regexp.MustCompile(`^(` +
		`(aws|aws_lightsail|google_compute|linode|vultr|oci_core|alicloud|exoscale_compute|lxd|incus|civo)_instance|` +
		`aws_spot_instance_request|google_compute_instance_from_\w+|openstack_compute_instance_v2|` +
		`(hcloud|scaleway_instance|upcloud|ionoscloud)_server|digitalocean_droplet|equinix_metal_device|libvirt_domain|docker_container|` +
		`\w+_virtual_machine|proxmox_(vm_qemu|lxc|virtual_environment_(vm|container))` +
		`)$`)
	// standInType matches those that are a machine only if the inventory is made from them.
	standInType = regexp.MustCompile(`^(terraform_data|null_resource)$`)
	// accessory matches the address of a stand-in for something that a host only uses.
	accessory = regexp.MustCompile(`[._-](sg|security_group|firewall|fw|rule|dns|record|e?ip|address|port|key|cert|lb)s?$`)
	// everyMachine matches the addresses that tell no machine from another.
	everyMachine = regexp.MustCompile(`^(localhost|127\..*|0\.0\.0\.0|::1?)$`)

	addressPath = regexp.MustCompile(`(^|[._])(ips?|ipv[46]|address|addresses|fqdn)([._]|$)|^(public|private)_dns$`)
	namePath    = regexp.MustCompile(`^(name|hostname|computer_name|label|tags\.Name)$`)
)

// inventory is the playbook's hosts before the plan, and the resources that the list is made from.
type inventory struct {
	hosts     attributes
	remaining attributes          // the hosts after the plan
	byAddress map[string][]string // hosts' names
	direct    map[string]bool     // the resources that the output reads
	reached   map[string]bool     // those, and all that they are made from
	machines  bool                // some of those are real machines
}

func (e *explainer) markLostHosts() {
	hosts := parse(e.inventory.Before)
	if len(hosts) == 0 {
		return
	}
	inv := inventory{
		hosts: hosts, remaining: parse(e.inventory.After),
		byAddress: map[string][]string{}, direct: map[string]bool{}, reached: map[string]bool{},
	}
	for name, host := range hosts {
		address, _ := at(host, "host").(string)
		inv.byAddress[cmp.Or(address, name)] = append(inv.byAddress[cmp.Or(address, name)], name)
	}
	for _, s := range e.graph.Managed("output", e.code.Inventory) {
		inv.direct[s.Resource] = true
		inv.reach(e.graph, s.Resource)
	}
	for _, o := range e.current(policy.Delete, policy.Replace) {
		var wiped []string
		switch {
		case machineType.MatchString(o.resourceType):
			wiped = inv.onMachine(o)
		case standInType.MatchString(o.resourceType) && !accessory.MatchString(o.resource):
			wiped = inv.onStandIn(o)
		}
		slices.Sort(wiped)
		o.Loss.Hosts = slices.Compact(wiped)
	}
}

func (inv *inventory) reach(g *origin.Graph, resource string) {
	if inv.reached[resource] {
		return
	}
	inv.reached[resource] = true
	steps := strings.Split(resource, ".")
	inv.machines = inv.machines || machineType.MatchString(steps[len(steps)-2])
	for _, s := range g.Managed(resource, "") {
		inv.reach(g, s.Resource)
	}
}

// onMachine goes by a machine's addresses, and failing those by its names.
func (inv *inventory) onMachine(o *object) []string {
	before := leaves("", parse(o.Before))
	var wiped []string
	for _, address := range textsAt(before, addressPath) {
		if !everyMachine.MatchString(address) {
			wiped = append(wiped, inv.byAddress[address]...)
		}
	}
	if len(wiped) > 0 {
		return wiped
	}
	named := inv.named(o, textsAt(before, namePath))
	if !inv.machines || inv.reached[o.resource] || inv.reached[policy.ResourceOf(o.RenamedTo)] {
		return named
	}
	return inv.leaving(o, named)
}

// onStandIn goes by names first, since a stand-in's values mean whatever its author likes.
func (inv *inventory) onStandIn(o *object) []string {
	var words []string
	for _, text := range texts(parse(o.Before)) {
		words = append(words, text, path.Base(text))
	}
	wiped := inv.named(o, words)
	if len(wiped) == 0 {
		for _, word := range words {
			if hosts := inv.byAddress[word]; len(hosts) == 1 {
				wiped = append(wiped, hosts...)
			}
		}
	}
	if !inv.machines && (inv.direct[o.resource] || inv.direct[policy.ResourceOf(o.RenamedTo)]) {
		return wiped
	}
	if inv.machines || inv.reached[o.resource] {
		return nil
	}
	return inv.leaving(o, wiped)
}

// named returns the hosts that are called as the object's key is, or else as its resource, or else by one of its own names.
func (inv *inventory) named(o *object, ownNames []string) []string {
	var keys []string
	for _, key := range o.keys {
		keys = append(keys, strings.Trim(key, `["]`))
	}
	steps := strings.Split(o.resource, ".")
	for _, names := range [][]string{keys, steps[len(steps)-1:], ownNames, steps[:len(steps)-2]} {
		hosts := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return inv.hosts[name] == nil })
		if len(hosts) > 0 {
			return hosts
		}
	}
	return nil
}

// leaving is for a resource that the output does not read. It may have, until this very change took it out of the code,
// and then its hosts leave the inventory with it.
func (inv *inventory) leaving(o *object, hosts []string) []string {
	if o.Kind() != policy.Delete || inv.remaining == nil {
		return nil
	}
	return slices.DeleteFunc(hosts, func(name string) bool { return inv.remaining[name] != nil })
}

func textsAt(values []leaf, paths *regexp.Regexp) (all []string) {
	for _, l := range values {
		if text, ok := l.value.(string); ok && paths.MatchString(l.path) {
			all = append(all, text)
		}
	}
	return all
}
