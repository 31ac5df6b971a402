package demo

// event is something that a person does outside Slack. The story tells of events, and the page offers them all.
type event struct {
	label, help string
	// do acts as that person and says in a sentence what they did. It can be done any number of times.
	do func(d *demo, who string) (string, error)
}

var events = []event{
	{"Merge a release", "Changes a config file. You cannot approve your own.", (*demo).mergeRelease},
	{"Merge a new image for web2", "Replaces the server, so it is blocked until allowed.", (*demo).mergeImage},
	{"Push straight to main", "No pull request: held before any of its code runs.", (*demo).pushHotfix},
}

func (d *demo) mergeRelease(who string) (string, error) {
	return d.repo.merge(who, "ansible/group_vars/web.yml", bump("release: ", "Ship release %d"))
}

func (d *demo) mergeImage(who string) (string, error) {
	return d.repo.merge(who, "terraform/main.tf", bump(`web2 = "debian-`, "Move web2 to Debian %d"))
}

// hotfix would act even in a preview.
const hotfix = `
    - name: Open a debug port
      ansible.builtin.copy:
        content: "9229\n"
        dest: "{{ disk }}/debug-port"
        mode: "0644"
      check_mode: false
`

func (d *demo) pushHotfix(who string) (string, error) {
	return d.repo.push(who, "ansible/site.yml", add(hotfix, "Open a debug port, quickly"))
}
