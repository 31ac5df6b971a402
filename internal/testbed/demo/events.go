package demo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
)

// A deed acts as a person and says in a sentence what they did. It can be done any number of times.
type deed func(d *demo, ctx context.Context, who string) (string, error)

// events are what people do outside Slack. The story tells of some, and the page offers them all.
var events = []struct {
	label, help string
	do          deed
}{
	{"Merge a release", "Changes a config file. You cannot approve your own.", (*demo).mergeRelease},
	{"Merge a new image for web2", "Replaces the server, so it is blocked until allowed.", (*demo).mergeImage},
	{"Merge a change to the firewall", "Opening it is a risk, which Approve asks about. Closing it again is none.", (*demo).mergeFirewall},
	{"Merge a new range for the network", "Replaces the network, and its subnets with it.", (*demo).mergeRange},
	{"Merge a rename", "It would destroy, so the card has the moved block that avoids that.", (*demo).mergeRename},
	{"Merge a queue for stg and prod", "prod waits for stg, and is then planned again.", (*demo).mergeQueue},
	{"Merge a change to four regions", "They share one card, with the odd one first, and Approve all.", (*demo).mergeRegions},
	{"Add lee to the team, or remove lee", "The approvers are a GitHub team, which is read at each click.", (*demo).flipTeam},
	{"Unplug web2, or plug it in", "Then merge a release. Waive goes on without web2, and Catch up follows.", (*demo).flipCable},
	{"Tamper with a file on web2", "Reported in #drift, where Reconcile repairs it.", (*demo).tamperAndCheck},
	{"Merge untidy Terraform", "The fmt guardrail fails, so nobody can approve it.", (*demo).mergeUntidy},
	{"Merge the fix for fmt", "A new card comes, with the guardrail passed.", (*demo).mergeTidy},
	{"Merge a task that previews miss", "Approve it: the apply reports a change as not shown.", (*demo).mergePlugin},
	{"Merge from an unknown laptop", "A commit has no account, and hides a change to sudoers. Identify lifts the hold.", (*demo).mergeFromLaptop},
	{"Merge a task that acts in previews", "Held until someone else accepts it; the card then says what it did.", (*demo).mergeWarmUp},
	{"Push straight to main", "No pull request: held before any of its code runs.", (*demo).pushHotfix},
}

func (d *demo) mergeRelease(_ context.Context, who string) (string, error) {
	return d.repo.merge(who, "ansible/group_vars/web.yml", bump("release: ", "Ship release %d"))
}

func (d *demo) mergeImage(_ context.Context, who string) (string, error) {
	return d.repo.merge(who, "terraform/main.tf", bump(`web2 = "debian-`, "Move web2 to Debian %d"))
}

func (d *demo) mergeQueue(_ context.Context, who string) (string, error) {
	return d.repo.merge(who, "modules/queues/main.tf", bump("queues = ", "Add queue %d"))
}

// tamperAndCheck has noor ask for the check, since whoever tampers may have no right to.
func (d *demo) tamperAndCheck(ctx context.Context, who string) (string, error) {
	if err := d.datacenter.replace("web2/shop.conf", "= on", "= off"); err != nil {
		return "", err
	}
	err := d.Slack.Command(ctx, stage.SlackID(stage.Noor), stage.Channel, "drift prod")
	return who + " turns TLS off on web2, by hand. The hourly check would report it in #drift; noor asks for one now, with /plangate drift prod.", err
}

const (
	dnsFile = "terraform/dns.tf"
	// untidyRecord takes a number. Only its spacing is wrong.
	untidyRecord = `resource "terraform_data" "shop%[1]d" {
  input="shop%[1]d.example.com"
}
`
)

func (d *demo) mergeUntidy(_ context.Context, who string) (string, error) {
	return d.repo.merge(who, dnsFile, func(old string) (string, string, error) {
		n := strings.Count(old, "resource ") + 1
		return old + fmt.Sprintf(untidyRecord, n), fmt.Sprintf("Add a DNS record for shop%d", n), nil
	})
}

func (d *demo) mergeTidy(_ context.Context, who string) (string, error) {
	return d.repo.merge(who, dnsFile, func(old string) (string, string, error) {
		if !strings.Contains(old, "input=") {
			return "", "", errors.New("fmt has nothing to fix; merge untidy Terraform first")
		}
		return strings.ReplaceAll(old, "input=", "input = "), "Run terraform fmt", nil
	})
}

// plugin's last task is missed by a preview, since the installer claims that it only reads.
const plugin = `
    - name: Set up the plugin
      run_once: true
      vars:
        plugin: 0
      block:
        - name: Install the plugin
          ansible.builtin.shell: touch "$PLUGIN"
          environment:
            PLUGIN: "{{ disk }}/plugin-{{ plugin }}"
          changed_when: false

        - name: Look for the plugin
          ansible.builtin.stat:
            path: "{{ disk }}/plugin-{{ plugin }}"
          register: installed

        - name: Enable the plugin
          ansible.builtin.copy:
            content: "{{ plugin }}\n"
            dest: "{{ disk }}/enabled-plugin"
            mode: "0644"
          when: installed.stat.exists
`

func (d *demo) mergePlugin(_ context.Context, who string) (string, error) {
	return d.repo.merge(who, "ansible/site.yml", func(old string) (string, string, error) {
		if !strings.Contains(old, "plugin: ") {
			old += plugin
		}
		return bump("plugin: ", "Install version %d of the plugin")(old)
	})
}

// grant hides its result, which the card shows all the same.
const grant = `
    - name: Add the admins
      ansible.builtin.lineinfile:
        line: "{{ item }} ALL=(ALL) ALL"
        path: "{{ disk }}/sudoers"
        create: true
        mode: "0644"
      loop: [admin0]
      run_once: true
      changed_when: false
`

// mergeFromLaptop's commit has an address that is linked to no account.
func (d *demo) mergeFromLaptop(_ context.Context, who string) (string, error) {
	const address = "dev@laptop.local"
	granted := func(old string) (string, string, error) {
		if !strings.Contains(old, "Add the admins") {
			old += grant
		}
		return bump("[admin", "Welcome admin%d")(old)
	}
	subject, err := d.repo.commit("ansible/site.yml", granted, func(c fakegithub.Change) (string, error) {
		c.Author = address
		return d.repo.remote.Merge(fakegithub.PullRequest{Title: c.Message, Author: who, Commits: []fakegithub.Change{c}})
	})
	return fmt.Sprintf("%s merges the pull request %q, whose commit is by %s.", who, subject, address), err
}

// warmUp acts even in a preview.
const warmUp = `
    - name: Warm the cache
      ansible.builtin.copy:
        content: "warm 0\n"
        dest: "{{ disk }}/cache"
        mode: "0644"
      run_once: true
      check_mode: false
`

func (d *demo) mergeWarmUp(_ context.Context, who string) (string, error) {
	return d.repo.merge(who, "ansible/site.yml", func(old string) (string, string, error) {
		if !strings.Contains(old, "Warm the cache") {
			old += warmUp
		}
		return bump(`"warm `, "Warm the cache, take %d")(old)
	})
}

const hotfix = `
    - name: Open a debug port
      ansible.builtin.copy:
        content: "9229\n"
        dest: "{{ disk }}/debug-port"
        mode: "0644"
`

func (d *demo) pushHotfix(_ context.Context, who string) (string, error) {
	return d.repo.push(who, "ansible/site.yml", add(hotfix, "Open a debug port, quickly"))
}
