package terraform

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/policy"
)

// settle applies what is written, and remembers its arguments as the environment would.
func (j *job) settle() {
	j.t.Helper()
	j.init()
	j.SettledArguments = j.plan().Arguments
	must(j.t, j.apply())
}

func wantLines(t *testing.T, got []string, want string) {
	t.Helper()
	if text := strings.Join(slices.Sorted(slices.Values(got)), "\n"); text != strings.TrimSpace(want) {
		t.Errorf("got:\n%s\nwant:%s", text, want)
	}
}

const cascading = `
resource "terraform_data" "network" { triggers_replace = VERSION }
resource "terraform_data" "alone" { triggers_replace = [VERSION, terraform_data.still.id] }
resource "terraform_data" "still" {}
locals { network = terraform_data.network.id }
module "zone" {
  source   = "./zone"
  for_each = { a = local.network, b = "fixed" }
  network  = each.value
}
resource "terraform_data" "reader" { input = module.zone["a"].subnet }
resource "terraform_data" "edited" { input = "v${VERSION}" }
resource "terraform_data" "restart" {
  lifecycle { replace_triggered_by = [terraform_data.reader] }
}
resource "terraform_data" "server" {
  for_each         = { web1 = 1, web2 = VERSION }
  triggers_replace = each.value
  input            = terraform_data.firewall[each.key].input
}
resource "terraform_data" "firewall" {
  for_each         = toset(["web1", "web2"])
  triggers_replace = VERSION
  input            = each.key
}
resource "terraform_data" "disk" {
  for_each         = terraform_data.server
  triggers_replace = terraform_data.server[each.key].id
}
resource "terraform_data" "nameVERSION" { input = "the same" }
output "web" { value = { for name, server in terraform_data.server : name => { host = "localhost", user = terraform_data.firewall[name].input } } }
check "old" {
  assert {
    condition     = terraform_data.network.triggers_replace == 1
    error_message = "The network is new."
  }
}
`

const dynamicBlocks = `
locals {
  gateways = toset(aws_eip.nat[*].public_ip)
  partners = toset(terraform_data.partners.output)
}
resource "aws_security_group" "gateways" {
  dynamic "ingress" {
    for_each = local.gateways
    iterator = ip
    content { cidr_blocks = ["${ip.value}/32"] }
  }
}
resource "aws_security_group" "constant" {
  dynamic "ingress" {
    for_each = local.gateways
    content { cidr_blocks = ["0.0.0.0/0"] }
  }
}
resource "aws_iam_role" "partners" {
  dynamic "inline_policy" {
    for_each = local.partners
    content { policy = inline_policy.value }
  }
}
resource "aws_iam_role" "none" {
  dynamic "inline_policy" {
    for_each = var.policies
    content { policy = inline_policy.value }
  }
}
`

// The marks are those of the AWS provider, and the two roles differ only in their code.
func TestRisksAreTracedThroughLocalsAndDynamicBlocks(t *testing.T) {
	const rule = `"after": {"ingress": [{}]}, "after_unknown": {"ingress": [{"cidr_blocks": true, "from_port": true}]}`
	const role = `"after": {}, "after_unknown": {"inline_policy": true}`
	const made = `"after": {}, "after_unknown": {"id": true}`
	var changes, declared []string
	for address, values := range map[string]string{
		"aws_eip.nat": made, "terraform_data.partners": made, "aws_iam_role.partners": role, "aws_iam_role.none": role,
		"aws_security_group.gateways": rule, "aws_security_group.constant": rule,
	} {
		changes = append(changes, fmt.Sprintf(`{"address": %q, "type": %q, "change": {"actions": ["create"], %s}}`, address, policy.TypeOf(address), values))
		declared = append(declared, fmt.Sprintf(`{"address": %q}`, address))
	}
	root := Root{Dir: t.TempDir(), Mask: mask.New()}
	must(t, os.WriteFile(filepath.Join(root.Dir, "main.tf"), []byte(dynamicBlocks), 0o600))
	plan, err := root.readPlan(strings.NewReader(`{"format_version": "1.2", "planned_values": {}, "resource_changes": [` + strings.Join(changes, ",") +
		`], "configuration": {"root_module": {"resources": [` + strings.Join(declared, ",") + `]}}}`))
	must(t, err)
	var got []string
	for _, change := range plan.Changes {
		for _, risk := range change.Risks {
			got = append(got, change.Address+" "+risk.Text)
		}
	}
	wantLines(t, got, `
aws_iam_role.partners may widen permissions: inline_policy.policy is known only after the apply
aws_security_group.constant may open a port to the internet: ingress.cidr_blocks is known only after the apply`)
}

func TestAPlanIsExplainedThroughItsCode(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		j.Inventory = "web"
		j.write("zone/main.tf", `
variable "network" {}
resource "terraform_data" "subnet" { triggers_replace = "in ${var.network}" }
output "subnet" { value = terraform_data.subnet.id }`)
		j.write("main.tf", strings.ReplaceAll(cascading, "VERSION", "1"))
		j.settle()
		j.write("main.tf", strings.ReplaceAll(cascading, "VERSION", "2"))
		plan := j.plan()
		var got []string
		for _, c := range plan.Changes {
			if note := c.CausedBy + c.RenamedTo + strings.Join(c.Loss.Hosts, ","); note != "" {
				got = append(got, strings.ReplaceAll(c.Address+": "+note, "terraform_data.", ""))
			}
		}
		wantLines(t, got, `
disk["web2"]: server["web2"]
module.zone["a"].subnet: network
name1: name2
reader: network
restart: network
server["web2"]: web2`)
		if want := []policy.FailedCheck{{Address: "check.old", Message: "The network is new."}}; !slices.Equal(plan.FailedChecks, want) {
			t.Errorf("got %+v", plan.FailedChecks)
		}
	})
}

// provisioned is a resource whose provisioners write their own names to a file.
func provisioned(name, more string) string {
	return fmt.Sprintf(`
resource "terraform_data" %[1]q {
  %[2]s
  provisioner "local-exec" { command = "echo create %[1]s >> ran" }
  provisioner "local-exec" {
    when    = destroy
    command = "echo destroy %[1]s >> ran"
  }
}`, name, more)
}

func TestTheProvisionersListedAreThoseThatRun(t *testing.T) {
	onBothEngines(t, func(t *testing.T, j *job) {
		write := func(version int, more string) {
			replaced := fmt.Sprint("triggers_replace = ", version)
			j.write("inner/main.tf", provisioned("inner", replaced))
			j.write("json.tf.json", fmt.Sprintf(`{"resource": {"terraform_data": {"json": {"triggers_replace": %d,
				"provisioner": [{"local-exec": {"when": "destroy", "command": "echo destroy json >> ran"}}]}}}}`, version))
			j.write("main.tf", `module "inner" { source = "./inner" }`+more+
				provisioned("replaced", replaced)+provisioned("updated", fmt.Sprint("input = ", version))+
				provisioned("first", replaced+"\nlifecycle { create_before_destroy = true }")+
				provisioned("tainted", "")+provisioned("shrunk", fmt.Sprint("count = ", 2*(2-version))))
		}
		write(1, provisioned("gone", "")+provisioned("removed", ""))
		j.settle()
		for _, address := range []string{"terraform_data.tainted", "terraform_data.shrunk[1]"} {
			must(t, j.run(t.Context(), "taint", []string{"taint", address}, j.log, j.log))
		}
		write(2, `
removed {
  from = terraform_data.removed
  lifecycle { destroy = true }
  provisioner "local-exec" {
    when    = destroy
    command = "echo destroy by-block >> ran"
  }
}`)
		var listed []string
		for _, p := range j.plan().Provisioners {
			listed = append(listed, strings.TrimSuffix(strings.TrimPrefix(p.Command, "echo "), " >> ran"))
			if p.AtDestroy != strings.Contains(p.Command, "destroy") {
				t.Errorf("got %+v", p)
			}
		}
		ran := j.write("ran", "")
		must(t, j.apply())
		const want = `
create first
create inner
create replaced
create tainted
destroy by-block
destroy inner
destroy json
destroy replaced
destroy shrunk`
		wantLines(t, listed, want)
		wantLines(t, strings.Split(strings.TrimSpace(string(readRegular(ran))), "\n"), want)
	})
}

func TestAUnitIsExplainedThroughItsSource(t *testing.T) {
	testtools.Slow(t)
	testtools.Program(t, "terragrunt")
	j := newJob(t, "tofu")
	must(t, os.Remove(filepath.Join(j.Dir, "backend.tf")))
	j.write("terragrunt.hcl", `terraform { source = "../modules//app" }`)
	j.write("../modules/app/main.tf", localBackend+`module "inner" { source = "../inner" }`)
	j.write("../modules/inner/main.tf", provisioned("a", ""))
	j.init()
	want := []policy.Provisioner{{Address: "module.inner.terraform_data.a", Type: "local-exec", Command: "echo create a >> ran"}}
	if got := j.plan().Provisioners; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	if j.computed(t.Context())("terraform_data", "input") {
		t.Error("the schema was not read")
	}
}

func TestCommandsAreGivenAsWritten(t *testing.T) {
	j := &job{t: t, Root: Root{Dir: t.TempDir(), Mask: mask.New()}}
	j.write("main.tf", `
resource "a_b" "native" {
  provisioner "local-exec" { command = "rm -r \"${var.dir}\"" }
  provisioner "local-exec" {
    interpreter = ["rm", "-rf"]
    command     = var.dir
  }
  provisioner "local-exec" {
    command = <<-END
      cd ${path.module}
      make
    END
  }
  provisioner "remote-exec" { inline = ["stop", "wipe ${sensitive("CANARY")}"] }
  provisioner "file" {
    content     = "private"
    destination = "/etc/key"
  }
}`)
	j.write("more.tf.json", `{"resource": {"a_b": {"json": {"provisioner": {"local-exec": {"command": "rm \"${self.id}\""}}}}}}`)
	var got []string
	provisioners := j.code(t.Context()).Provisioners
	for _, p := range append(provisioners["a_b.native"], provisioners["a_b.json"]...) {
		got = append(got, j.Mask.String(p.Command))
	}
	want := []string{`rm -r "${var.dir}"`, "rm -rf var.dir", "cd ${path.module}\nmake", "stop\nwipe ${sensitive(\"***\")}", "content → /etc/key", `rm "${self.id}"`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAValueThatTheProviderComputesIsKept(t *testing.T) {
	testtools.Slow(t)
	onBothEngines(t, func(t *testing.T, j *job) {
		j.write("key/main.tf", `
terraform {
  required_providers { tls = { source = "registry.terraform.io/hashicorp/tls" } }
}
variable "curve" { default = null }
resource "tls_private_key" "a" {
  algorithm   = "ECDSA"
  ecdsa_curve = var.curve
}`)
		j.write("main.tf", "module \"key\" {\nsource = \"./key\"\ncurve = \"P224\"\n}")
		j.settle()
		j.write("main.tf", `module "key" { source = "./key" }`)
		plan := j.plan()
		if want := []policy.KeptValue{{Address: "module.key.tls_private_key.a", Attribute: "ecdsa_curve", Value: "P224"}}; !plan.Empty() || !slices.Equal(plan.Kept, want) {
			t.Errorf("got %+v", plan)
		}
		if j.computed(t.Context())("tls_private_key", "algorithm") {
			t.Errorf("the schema was not read:\n%s", j.logged())
		}
	})
}
