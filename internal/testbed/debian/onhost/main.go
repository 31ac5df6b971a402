// Onhost runs a command beside a fresh Debian host, to try roles by hand. The host is web1 in the group web,
// of the inventory that ANSIBLE_INVENTORY names, and ends with the command.
//
//	go run ./internal/testbed/debian/onhost ansible-playbook --check site.yml
package main

import (
	"cmp"
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/plangate/plangate/internal/testbed/debian"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: onhost COMMAND [ARGUMENT...]")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, program string, args []string) (err error) {
	dir, err := os.MkdirTemp("", "plangate-debian-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	host, err := debian.Boot(ctx, cmp.Or(os.Getenv("PLANGATE_TEST_DEBIAN"), "bin/debian-host.tar"), dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, host.Close()) }()

	inventory := filepath.Join(dir, "hosts.ini")
	if err := os.WriteFile(inventory, []byte("[web]\n"+host.Inventory("web1")), 0o600); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "ANSIBLE_INVENTORY="+inventory)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
