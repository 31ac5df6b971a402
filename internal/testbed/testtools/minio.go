package testtools

import (
	"crypto/rand"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

var minioAddress = regexp.MustCompile(`API: (http://127\.0\.0\.1:\d+)`)

// Minio is an S3 server on loopback, and its root account.
type Minio struct{ URL, User, Password string }

// StartMinio starts a server with these further variables for the length of the test. It is [Slow].
func StartMinio(t testing.TB, env ...string) Minio {
	t.Helper()
	Slow(t)
	m := Minio{User: "root", Password: rand.Text()}
	dir := t.TempDir()
	binary := Program(t, filepath.Join(Root(), ".tools", "minio", "bin", "minio"))
	server := exec.Command(binary, "server", "--address", freeAddress(t), filepath.Join(dir, "data"))
	server.Env = append([]string{"HOME=" + dir, "MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_ROOT_USER=" + m.User, "MINIO_ROOT_PASSWORD=" + m.Password}, env...)
	m.URL = startServer(t, server, minioAddress)
	return m
}

func freeAddress(t testing.TB) string {
	t.Helper()
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = free.Close() }()
	return free.Addr().String()
}
