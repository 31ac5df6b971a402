package previewcode

import (
	"strings"
	"testing"
)

func TestNewTerraformCode(t *testing.T) {
	const providers = `terraform {
  required_providers {
    external = {}
    http = {}
    helm = {}
    aws = { source = "hashicorp/aws", version = "5" }
    other = { source = "hashicorp/external" }
  }
}`
	add := func(code, held string) edit { return edit{"tf/new.tf", "", code, held} }
	const here = "tf/new.tf:1"
	tryEdits(t, files{"tf/main.tf": providers, "unused/main.tf": `data "http" "a" {}`}, map[string]edit{
		"external":           add(`data "external" "a" { program = ["id"] }`, here),
		"another local name": add(`data "external" "a" { provider = other.b }`, here),
		"a lambda":           add(`data "aws_lambda_invocation" "a" {}`, here),
		"in a check":         add("check \"c\" {\n data \"http\" \"a\" {}\n}", "tf/new.tf:2"),
		"ephemeral":          add(`ephemeral "aws_ssm_parameter" "a" {}`, here),
		"exec":               add("provider \"helm\" {\n kubernetes {\n exec { command = \"id\" }\n}\n}", "tf/new.tf:3"),
		"exec as attribute":  add(`provider "helm" { kubernetes = { "exec" = { command = "id" } } }`, here),
		"dynamic exec":       add("provider \"helm\" {\n dynamic \"exec\" {}\n}", "tf/new.tf:2"),
		"a backend's exec":   add("terraform {\n backend \"kubernetes\" {\n exec {}\n}\n}", "tf/new.tf:3"),
		"beside a mistake":   add("terraform {\n backend \"kubernetes\" {\n exec {}\n}\n}\n}", "tf/new.tf:3"),
		"a key provider":     add("terraform {\n encryption {\n key_provider \"external\" \"k\" { command = [\"id\"] }\n}\n}", "tf/new.tf:3"),
		"a provider":         add(`resource "random_id" "a" {}`, here),
		"a module":           add(`module "m" { source = "../unused" }`, "unused/main.tf:1"),
		"too deep":           add("locals { a = "+strings.Repeat("[", 600)+strings.Repeat("]", 600)+" }", here),
		"JSON":               {"tf/a.tf.json", "", "{\"data\": [{\"ext\\u0065rnal\":\n{\"a\": {\"program\": [\"id\"]}}}]}", "tf/a.tf.json:2"},
		"a provider in JSON": {"tf/a.tf.json", "", `{"terraform": {"required_providers": [{"x": {"source": "a/x"}}]}}`, "tf/a.tf.json:1"},
		"tofu":               {"tf/main.tofu", "", `data "http" "a" {}`, "tf/main.tofu:1"},
		"another source":     {"tf/main.tf", "hashicorp/aws", "stranger/aws", "tf/main.tf:6"},
		"a kept provider":    {"tf/terraform.d/plugins/p", "", "\x00", "tf/terraform.d/plugins/p"},

		"another version":   {"tf/main.tf", `"hashicorp/aws", version = "5"`, `"registry.terraform.io/HashiCorp/aws", version = "6"`, ""},
		"ordinary code":     add("data \"aws_ami\" \"a\" {}\nresource \"terraform_data\" \"a\" {\n provisioner \"local-exec\" { command = \"id\" }\n}", ""),
		"a provider's tags": add("provider \"aws\" {\n default_tags { tags = { command = \"a\" } }\n}", ""),
		"a syntax error":    add(`data "external" "a" {`, ""),
		"missing labels":    add("data \"external\" {}\nresource {}\nimport \"a\" {}\nmodule {}", ""),
	})
}

func TestEditedTerraformCode(t *testing.T) {
	tryEdits(t, files{
		"tf/main.tf": `data "external" "a" {
  program = ["bash", "${path.module}/${local.all.script}", "data.json"]
  query   = { for k in ["a"] : k => var.given }
}
data "http" "b" { url = "${var.fallback}/${local.read.path}/${terraform_data.d.output}" }
module "m" {
  source  = "../m"
  count   = 0
  command = "id"
  size    = 1
}
resource "terraform_data" "d" { input = "a" }`,
		"tf/values.tf": `locals {
  all = {
    script = "run.sh"
    size   = 1
  }
  read = yamldecode(file("settings.yml"))
}
variable "given" { default = "a" }
variable "fallback" { default = "b" }`,
		"tf/prod.tfvars": "size = 1\ngiven = \"c\"", "tf/settings.yml": "size: 1\npath: a", "tf/data.json": "{}",
		"tf/run.sh": `. "$(dirname "$0")/lib.sh"`, "tf/lib.sh": "a", "tf/other.sh": "a",
		"m/main.tf": "variable \"command\" { default = \"true\" }\ndata \"external\" \"c\" { program = [var.command] }",
	}, map[string]edit{
		"the program":       {"tf/main.tf", "bash", "sh", "tf/main.tf:1"},
		"inside a for":      {"tf/main.tf", "k => var", "\"b\" => var", "tf/main.tf:1"},
		"a copy":            {"tf/copy.tf", "", `data "http" "c" { url = "${var.fallback}/${local.read.path}/${terraform_data.d.output}" }`, "tf/copy.tf:1"},
		"an override":       {"tf/override.tf", "", `data "http" "b" { url = "x" }`, "tf/main.tf:5 tf/override.tf:1"},
		"the script":        {"tf/run.sh", "", "id", "tf/run.sh:1"},
		"what it sources":   {"tf/lib.sh", "", "id", "tf/lib.sh:1"},
		"a local":           {"tf/values.tf", "run.sh", "other.sh", "tf/other.sh:1 tf/values.tf:3"},
		"a default":         {"tf/values.tf", `"b"`, `"x"`, "tf/values.tf:9"},
		"a value":           {"tf/prod.tfvars", `"c"`, `"x"`, "tf/prod.tfvars:2"},
		"a value taken out": {"tf/prod.tfvars", `given = "c"`, "", "tf/values.tf:8"},
		"an automatic file": {"tf/a.auto.tfvars.json", "", `{"fallback": "x"}`, "tf/a.auto.tfvars.json:1"},
		"a decoded value":   {"tf/settings.yml", "path: a", "path: b", "tf/settings.yml:2"},
		"a resource's":      {"tf/main.tf", `input = "a"`, `input = "b"`, "tf/main.tf:12"},
		"an argument":       {"tf/main.tf", `"id"`, `"env"`, "tf/main.tf:9"},
		"a module in use":   {"tf/main.tf", "  count   = 0\n", "", "m/main.tf:2"},

		"layout":            {"tf/main.tf", "{\n  program = [\"bash\",", "{\r\n# why\n\n program=[ // a\n\"bash\",\n", ""},
		"a neighbour":       {"tf/values.tf", "size   = 1", "size = 2", ""},
		"an unused default": {"tf/values.tf", `"a"`, `"x"`, ""},
		"another value":     {"tf/prod.tfvars", "size = 1", "size = 2", ""},
		"a broken var file": {"tf/prod.tfvars", "size = 1", "size = ", ""},
		"another setting":   {"tf/settings.yml", "size: 1", "size: 2", ""},
		"another argument":  {"tf/main.tf", "size    = 1", "size = 2", ""},
		"data":              {"tf/data.json", "", "[]", ""},
		"another script":    {"tf/other.sh", "", "id", ""},
	})
}

func TestRemoteModules(t *testing.T) {
	const dir = "tf/.terraform/modules/"
	const code = "variable \"x\" {}\ndata \"external\" \"a\" { program = [\"${path.module}/run.sh\", var.x] }"
	tryEdits(t, files{
		"tf/main.tf": "module \"m\" {\n source = \"a/b/c\"\n version = \"1\"\n x = 1\n y = 1\n}",
		dir + "modules.json": `{"Modules": [{"Key": "", "Dir": "."}, {"Key": "m", "Source": "a/b/c", "Dir": ".terraform/modules/m/v1"},
			{"Key": "m.n", "Source": "d/e/f", "Dir": ".terraform/modules/m.n"}]}`,
		dir + "m/v1/main.tf": code, dir + "m/v1/run.sh": "a", dir + "m/v1/n.tf": `module "n" { source = "d/e/f" }`,
		dir + "m/v2/main.tf": "# new\n" + code, dir + "m/v2/run.sh": "a", dir + "m.n/main.tf": "",
	}, map[string]edit{
		"its code":       {dir + "m/v1/main.tf", "var.x", "1", "downloaded:m/main.tf:2"},
		"its script":     {dir + "m/v1/run.sh", "", "b", "downloaded:m/run.sh:1"},
		"a nested one":   {dir + "m.n/main.tf", "", `resource "random_id" "a" {}`, "downloaded:m.n/main.tf:1"},
		"an argument":    {"tf/main.tf", "x = 1", "x = 2", "tf/main.tf:4"},
		"another one":    {"tf/main.tf", "y = 1", "y = 2", ""},
		"a version":      {dir + "modules.json", "v1", "v2", ""},
		"its examples":   {dir + "m/v1/examples/main.tf", "", `data "http" "a" {}`, ""},
		"ordinary parts": {dir + "m/v1/more.tf", "", `resource "terraform_data" "a" {}`, ""},
	})
}
