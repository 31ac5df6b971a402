package ansible

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestAnsibleReadsTheInventoryAsText(t *testing.T) {
	t.Parallel()
	content, hosts, err := Inventory("nodes", json.RawMessage(`{
		"web1": {"host": "{{ 6 * 7 }}", "port": "2222", "user": "a\"b: {{ 1 }}\n", "groups": ["web", "all", "nodes", null]},
		"no":   {"host": null, "port": 22, "user": null, "groups": null},
		"東京":  null
	}`))
	if err != nil || hosts != 3 {
		t.Fatalf("hosts = %d, err = %v", hosts, err)
	}
	empty, hosts, err := Inventory("later", json.RawMessage(`{}`))
	if err != nil || hosts != 0 {
		t.Fatalf("hosts = %d, err = %v", hosts, err)
	}
	f := newFixture(t, map[string]string{"nodes.yml": string(content), "later.yml": string(empty), "site.yml": `
- hosts: localhost
  gather_facts: false
  tasks:
    - ping:
    - assert:
        that:
          - groups.nodes | sort == ['no', 'web1', '東京']
          - groups.web == ['web1'] and groups.later == []
          - hostvars.web1.ansible_host | length == 11
          - hostvars.web1.ansible_user | length == 13
          - hostvars.web1.ansible_port == 2222
          - hostvars['no'].ansible_user is undefined
`})
	f.Args = []string{"-i", "nodes.yml", "-i", "later.yml", "site.yml"}
	if got := f.preview(t).Hosts; !slices.Equal(got, []string{"localhost"}) {
		t.Errorf("hosts = %q", got)
	}
}

func TestInventoryErrorsNameTheKeyButNoValue(t *testing.T) {
	t.Parallel()
	for output, want := range map[string]string{
		`["CANARY"]`:                        "must be a map",
		`{"a": "CANARY"}`:                   `host "a": must be an object`,
		`{"a": {"ip": "CANARY"}}`:           `host "a": "ip" is not a known key`,
		`{"a": {"host": ["CANARY"]}}`:       `"host" must be`,
		`{"a": {"host": "-CANARY"}}`:        `"host" must be`,
		`{"a": {"host": ""}}`:               `"host" must be`,
		`{"a": {"user": 1}}`:                `"user" must be`,
		`{"a": {"port": "CANARY"}}`:         `"port" must be`,
		`{"a": {"port": 65536}}`:            `"port" must be`,
		`{"a": {"port": 0}}`:                `"port" must be`,
		`{"a": {"groups": "CANARY"}}`:       `"groups" must be`,
		`{"a": {"groups": ["{{CANARY}}"]}}`: `"groups" has a name`,
		`{"web[1:9]": {}}`:                  `host "web[1:9]": this name`,
	} {
		_, _, err := Inventory("nodes", json.RawMessage(output))
		if err == nil {
			t.Errorf("%s was accepted", output)
			continue
		}
		wantText(t, err.Error(), `"nodes"`, want)
		wantNoText(t, err.Error(), "CANARY")
	}
}
