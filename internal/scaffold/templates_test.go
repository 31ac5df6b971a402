package scaffold

import (
	"fmt"
	"strings"
	"testing"
)

func TestRootsThatAreAlikeGetTemplates(t *testing.T) {
	const root = "terraform {\n  backend \"s3\" {\n    bucket = \"b\"\n  }\n}\n"
	tracked := files{"network/main.tf": root, "apps/modules/dev/main.tf": ""}
	for _, app := range []string{"shop", "blog", "mail", "wiki"} {
		tracked["apps/"+app+"/dev/main.tf"] = root
		tracked["apps/"+app+"/prod/main.tf"] = root
	}
	for _, site := range []string{"dev", "prod", "berlin", "lima", "osaka"} {
		tracked["sites/"+site+"/main.tf"] = root
	}
	c := newClone(t, tracked).survey()
	var got []string
	for _, template := range c.Templates {
		got = append(got, fmt.Sprint(template.Name, " ", template.Dir, template.Sample.After, template.Sample.Except))
	}
	const want = "sites-{name} sites/{name}[] []; apps-{group}-dev apps/{group}/dev[] [apps/modules/dev]; apps-{group}-prod apps/{group}/prod[apps-group-dev] []"
	if strings.Join(got, "; ") != want || fmt.Sprint(c.Names()) != "[network sites-prod]" {
		t.Errorf("got %q beside %q", got, c.Names())
	}
}

func TestOneWideTemplateWinsOverManyNarrowOnes(t *testing.T) {
	tracked := files{"accounts/ci-dev/dns/terragrunt.hcl": "include {}", "accounts/ci-prod/dns/terragrunt.hcl": "include {}"}
	for _, account := range []string{"shop", "blog", "mail"} {
		for _, unit := range []string{"vpc", "db", "cache", "app-" + account} {
			tracked["accounts/"+account+"/"+unit+"/terragrunt.hcl"] = "include {}\ndependency \"dns\" { config_path = \"../../ci-prod/dns\" }"
		}
	}
	c := newClone(t, tracked).survey()
	if len(c.Templates) != 1 || c.Templates[0].Name != "{group}-{name}" || fmt.Sprint(c.Names()) != "[ci-prod-dns]" {
		t.Errorf("got\n%s", c.text)
	}
}
