package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

const listDeletes = `.resource_changes[] | select(.change.actions | index("delete")) | .address`

func BenchmarkCheck(b *testing.B) {
	const changes = 20_000
	small, large := writePlan(b, changes), writePlan(b, 10*changes)
	var peaks [3]samples
	side := func(i, status int, eachDelete string, deletes int, command ...string) func() float64 {
		return func() float64 {
			output, seconds, peak := measureCommand(b, status, command)
			if n := strings.Count(output, eachDelete); n != deletes {
				b.Fatalf("%s listed %d deletes, want %d", command[0], n, deletes)
			}
			peaks[i] = append(peaks[i], peak)
			return seconds
		}
	}
	took := inTurns(2**rounds,
		side(0, 1, "BLOCK ", changes/5, *binary, "check", small),
		side(1, 0, "\n", changes/5, "jq", "-r", listDeletes, small),
		side(2, 1, "BLOCK ", 10*changes/5, *binary, "check", large),
	)
	info, err := os.Stat(small)
	must(b, err)
	report(row{fmt.Sprintf("plangate check: 20,000 changes in %.0f MB, against jq", float64(info.Size())/1e6), "s", took[0], took[1], ratioAtMost(1.0 / 6)},
		row{"  its peak memory", "MiB", peaks[0], peaks[1], atMost(64)},
		row{"  ten times the plan, against that", "s", took[2], took[0], ratioAtMost(11)},
		row{work: "  its peak memory", unit: "MiB", ours: peaks[2], baseline: peaks[0]})
}

// measureCommand takes the peak, in MiB, from GNU time. A child of ours would start out with our own high-water mark.
func measureCommand(b *testing.B, status int, command []string) (output string, seconds, peak float64) {
	usage := filepath.Join(b.TempDir(), "usage")
	cmd := exec.Command("time", append([]string{"--quiet", "--format=%M", "--output=" + usage}, command...)...)
	cmd.Stderr = os.Stderr
	start := time.Now()
	stdout, err := cmd.Output()
	seconds = time.Since(start).Seconds()
	if cmd.ProcessState.ExitCode() != status {
		b.Fatalf("%s: %v, want status %d\n%.1000s", cmd, err, status, stdout)
	}
	kB, err := strconv.ParseFloat(match(usage, `(\d+)`), 64)
	must(b, err)
	return string(stdout), seconds, kB / 1024
}

// The pieces of a plan of EC2 instances, in Terraform's own layout.
const (
	instanceName   = `"address":"aws_instance.web[%d]","mode":"managed","type":"aws_instance","name":"web","index":%[1]d,"provider_name":"registry.terraform.io/hashicorp/aws"`
	instanceValues = `{"ami":"ami-0c55b159cbfafe1f0","arn":"arn:aws:ec2:eu-west-1:123456789012:instance/i-%017x","ebs_optimized":true,"id":"i-%017[1]x",` +
		`"instance_type":%q,"key_name":null,"root_block_device":[{"encrypted":true,"iops":3000,"volume_size":50}],` +
		`"subnet_id":"subnet-0bb1c79de3a1b2c3d","tags":{"Name":"web-%[1]d","Team":"shop"},"vpc_security_group_ids":["sg-0123456789abcdef0"]}`
	instanceMarks = `{"root_block_device":[{}],"tags":{},"vpc_security_group_ids":[false]}`
)

// writePlan writes a plan of n changes. Of every ten, one is a delete, one a replacement, and the rest are updates.
func writePlan(b *testing.B, n int) (path string) {
	file, err := os.Create(filepath.Join(b.TempDir(), "plan.json"))
	must(b, err)
	out := bufio.NewWriter(file)
	list := func(opening string, entry func(i int) string) {
		for i := range n {
			if text := entry(i); text != "" {
				fmt.Fprintf(out, "%s{%s,%s}", opening, fmt.Sprintf(instanceName, i), text)
				opening = ","
			}
		}
	}
	before := func(i int) string { return fmt.Sprintf(instanceValues, i, "m6i.large") }
	after := func(i int) string { return fmt.Sprintf(instanceValues, i, "m7i.large") }
	resource := func(values string) string {
		return `"schema_version":1,"values":` + values + `,"sensitive_values":` + instanceMarks
	}
	list(`{"format_version":"1.2","terraform_version":"1.15.5","planned_values":{"root_module":{"resources":[`, func(i int) string {
		if i%10 == 0 {
			return ""
		}
		return resource(after(i))
	})
	list(`]}},"resource_changes":[`, func(i int) string {
		const change = `"change":{"actions":[%s],"before":%s,"after":%s,"after_unknown":{},"before_sensitive":%s,"after_sensitive":%s}`
		switch i % 10 {
		case 0:
			return fmt.Sprintf(change, `"delete"`, before(i), "null", instanceMarks, "false") + `,"action_reason":"delete_because_count_index"`
		case 1:
			return fmt.Sprintf(change, `"delete","create"`, before(i), after(i), instanceMarks, instanceMarks) + `,"action_reason":"replace_because_tainted"`
		default:
			return fmt.Sprintf(change, `"update"`, before(i), after(i), instanceMarks, instanceMarks)
		}
	})
	list(`],"prior_state":{"format_version":"1.0","values":{"root_module":{"resources":[`, func(i int) string { return resource(before(i)) })
	fmt.Fprintln(out, `]}}},"configuration":{"root_module":{}},"applyable":true,"complete":true,"errored":false}`)
	must(b, out.Flush())
	must(b, file.Close())
	return file.Name()
}
