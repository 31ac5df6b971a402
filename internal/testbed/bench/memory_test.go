package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/policy"
)

// BenchmarkIdleMemory measures a bot that has really planned its environments. Most of that is the program's own pages,
// of which Linux maps more while the file is freshly written than when it reads them from disk.
func BenchmarkIdleMemory(b *testing.B) {
	const environments, idle = 10, 15 * time.Second
	program, err := os.ReadFile(*binary)
	must(b, err)
	var private samples
	resident := func(prepare string) func() float64 {
		return func() float64 {
			w := newWorld(b, roots(environments))
			defer w.stop()
			w.poll, w.program = time.Second, w.path("plangate")
			must(b, os.WriteFile(w.program, program, 0o700))
			w.shell(w.Dir, prepare)
			w.serve(rootSettings(environments))
			for i := range environments {
				w.await(after(fmt.Sprint("env", i), 0), policy.Unneeded)
			}
			time.Sleep(idle)
			private = append(private, w.memory("RssAnon"))
			return w.memory("VmRSS")
		}
	}
	took := inTurns(*rounds, resident("sync plangate; dd if=plangate iflag=nocache count=0"), resident("true"))
	report(row{"Idle memory: 10 environments, the program read from disk", "MiB", took[0], nil, atMost(45)},
		row{"  the program freshly written", "MiB", took[1], nil, atMost(45)},
		row{work: "  of either, what is not the program's file", unit: "MiB", ours: private})
}

// loudTerraform talks before it applies. Through a provisioner, Terraform passes on less than a megabyte a second.
const loudTerraform = `#!/bin/sh
[ "$1" != apply ] || yes 'terraform_data.node[0] (local-exec): Still working on one more step of the job' | head -c %d
exec terraform "$@"
`

// BenchmarkOutputMemory runs once: a peak hardly varies, and a gigabyte takes long.
func BenchmarkOutputMemory(b *testing.B) {
	peak := func(bytes int) samples {
		w := newWorld(b, files{"prod/backend.tf": backend("prod"), "prod/main.tf": resources(1, 1)})
		defer w.stop()
		must(b, os.WriteFile(w.path("terraform"), fmt.Appendf(nil, loudTerraform, bytes), 0o700))
		w.serve(strings.Replace(environment("prod"), "{", "{binary: $WORLD/terraform, ", 1))
		card := w.await(after("prod", 0), policy.Waiting)
		w.apply(card)
		w.expect(w.read("prod.tfstate"), "node 0 of release 1")
		var log *fakeslack.File
		w.until("the log to be in the thread", func() bool {
			for _, reply := range w.Slack.Thread(card.Channel, card.TS) {
				if reply.File != nil && strings.HasSuffix(reply.File.Name, "apply.log") {
					log = reply.File
				}
			}
			return log != nil
		})
		w.expect(log.Content, "Still working", "Apply complete!")
		w.rest()
		return samples{w.memory("VmHWM")}
	}
	report(row{"Peak memory: 1 GB of apply output against 100 MB", "MiB", peak(1e9), peak(1e8), ratioAtMost(1.2)})
}
