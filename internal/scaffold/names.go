package scaffold

import (
	"regexp"
	"slices"
	"strings"
)

// stage is a step on the way to production. They compare in that order.
type stage int

const (
	noStage stage = iota
	development
	qualityAssurance
	staging
	preProduction
	production
)

var stages = map[string]stage{
	"dev": development, "develop": development, "development": development,
	"test": qualityAssurance, "testing": qualityAssurance, "qa": qualityAssurance,
	"stg": staging, "stage": staging, "staging": staging, "nonprod": staging,
	"uat": preProduction, "preprod": preProduction, "preproduction": preProduction,
	"prd": production, "prod": production, "production": production,
}

var (
	word       = regexp.MustCompile(`[\pL\pN]+`)
	notYetProd = regexp.MustCompile(`(pre|non)[-_]prod`)
)

func words(name string) []string {
	return word.FindAllString(notYetProd.ReplaceAllString(strings.ToLower(name), "${1}prod"), -1)
}

func hasWord(name string, wanted ...string) bool {
	return slices.ContainsFunc(words(name), func(w string) bool { return slices.Contains(wanted, w) })
}

// identity is what a name says, however it is spelled: prod/network and network-production are the same.
type identity struct {
	stage stage
	rest  string
}

func identify(name string) identity {
	var id identity
	for _, w := range words(name) {
		if id.stage == noStage && stages[w] != noStage {
			id.stage = stages[w]
		} else {
			id.rest += " " + w
		}
	}
	return id
}

func stageOf(name string) stage { return identify(name).stage }

// forAll reports whether a name says that every stage uses it.
func forAll(name string) bool { return hasWord(name, "common", "shared", "global", "all") }

var commonplace = []string{
	"", ".", "..", "terraform", "tf", "tofu", "opentofu", "ansible", "playbooks", "inventory", "inventories",
	"terragrunt", "infra", "infrastructure", "iac", "env", "envs", "environment", "environments", "live", "stacks", "roots",
}

// grouping folders say nothing of what is in them, but each may be a root's own name.
var grouping = []string{"accounts", "deployments", "hosts", "regions", "units"}

// label joins the parts of a path that tell it from others: terraform/envs/prod/eu gives prod-eu.
func label(path string) string {
	parts := strings.Split(path, "/")
	var telling []string
	for i, part := range parts {
		if word := strings.ToLower(part); !slices.Contains(commonplace, word) && (i == len(parts)-1 || !slices.Contains(grouping, word)) {
			telling = append(telling, part)
		}
	}
	return strings.Join(telling, "-")
}
