package config

import (
	"strings"
	"testing"
)

const ownRule = `    risks:
      rules:
        - name: unwatched
          kind: protection
          resources: {aws_instance: monitoring}
          when: stops_being
          values: true
          says: turns off monitoring
      silence:
        - aws-instance-restart
        - {rule: unwatched, addresses: module.ci.*}
`

func TestATeamAddsAndSilencesRisks(t *testing.T) {
	c := mustLoad(t, clean+ownRule)
	for _, e := range c.Environments {
		if book := e.Risks.Book(); len(book.Rules) == 1 && book.Silence[0].Rule == "aws-instance-restart" && book.Silence[1].Addresses[0] == "module.ci.*" {
			return
		}
	}
	t.Errorf("no environment has the rule and both silences: %+v", c.Environments)
}

func TestMistakesInRisks(t *testing.T) {
	for _, test := range []struct{ written, mistaken, want string }{
		{"- aws-instance-restart", "- aws-instance-restarts", `did you mean "aws-instance-restart"?`},
		{"name: unwatched", "name: aws-force-destroy", "give this one another name"},
		{"name: unwatched", "name: Not Watched", "`name` takes"},
		{"kind: protection", "kind: bad", "`kind` must be one of [exposure"},
		{"when: stops_being", "when: stops", "`when` must be one of [becomes"},
		{"when: stops_being", "when: changes", "takes no `values`"},
		{"values: true", "value: true", `did you mean "values"?`},
		{"values: true", "existing: true", "needs `values`"},
		{"{aws_instance: monitoring}", "{aws_instance: []}", "aws_instance needs an attribute"},
		{"{aws_instance: monitoring}", "{aws_instance.web: monitoring}", "is not a type of resource"},
		{"{aws_instance: monitoring}", "{aws_instance: root_block_device.0.encrypted}", "leave out indexes"},
		{"off monitoring", "off {after}", "only `detail` can hold values"},
	} {
		_, err := load(t, clean+strings.Replace(ownRule, test.written, test.mistaken, 1))
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %s", test.mistaken, err, test.want)
		}
	}
}
