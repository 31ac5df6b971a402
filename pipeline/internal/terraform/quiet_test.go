package terraform

import (
	"strings"
	"testing"
)

func TestOnlyProgressLeavesAPlansText(t *testing.T) {
	const noise = `Acquiring state lock. This may take a few moments...
module.a["x: y"].data.aws_ami.b: Reading...
data.aws_ami.b: Still reading... [10s elapsed]
data.aws_ami.b: Read complete after 11s [id=ami-1]
ephemeral.random_password.a: Opening...
aws_vpc.main: Preparing import... [id=vpc-1]
aws_vpc.main: Refreshing state... [id=vpc-1]

`
	const plan = `  + input = <<-EOT
        aws_vpc.main: Refreshing state...
    EOT

Warning: Deprecated

Error: reading aws_vpc.main: Reading... failed
`
	var got strings.Builder
	must(t, Quiet(&got, strings.NewReader(noise+plan+"Releasing state lock. This may take a few moments...")))
	if got.String() != plan {
		t.Error(got.String())
	}
}
