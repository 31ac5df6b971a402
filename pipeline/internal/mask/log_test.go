package mask

import (
	"bytes"
	"io"
	"testing"
)

func BenchmarkPlainLog(b *testing.B) {
	m := New("a-configured-password", "terrific-s3cret")
	const lines = `module.web.aws_instance.node[12]: Still creating... [10s elapsed]
terraform_data.job (local-exec): Unpacking libexample (1.2.3-4) over the previous version, which takes a while
changed: [web1.example.test] => (item=nginx)
module.web.aws_instance.node[12]: Creation complete after 14s [id=i-0a1b2c3d4e5f67890]
`
	log := bytes.Repeat([]byte(lines), 4000)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		_, _ = m.Writer(io.Discard).Write(log)
	}
}
