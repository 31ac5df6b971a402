package tfconfig_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/tfconfig"
)

func outline(b *tfconfig.Block) (lines []string) {
	for _, inner := range b.Blocks {
		lines = append(lines, fmt.Sprint(inner.Address(), ":", inner.Start.Line))
		lines = append(lines, outline(inner)...)
	}
	return lines
}

func TestBothSyntaxesGiveTheSameBlocks(t *testing.T) {
	want := strings.Fields("terraform:1 backend.local:2 check.c:4 data.external.e:5 resource.a.b:7 provisioner.local-exec:8 provisioner.local-exec:9")
	for name, content := range map[string]string{
		"main.tf": `terraform {
			backend "local" { path = "/state" }
		}
		check "c" {
			data "external" "e" {}
		}
		resource "a" "b" {
			provisioner "local-exec" {}
			provisioner "local-exec" {}
		}`,
		"main.tf.json": `{"//": "a comment", "terraform": {
			"backend": {"local": {"path": "/state"}}
		},
		"check": {"c": {
			"data": {"external": {"e": {}}}
		}},
		"resource": [{"a": {"b": {
			"provisioner": {"local-exec": [{},
			{}]}
		}}}]}`,
	} {
		file, err := tfconfig.Parse(name, []byte("\ufeff"+strings.ReplaceAll(content, "\n", "\r\n")))
		if got := outline(file); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s: %q, %v", name, got, err)
		}
		block, kind := file.Backend()
		if path, plain := block.Text("path"); kind != "local" || path != "/state" || !plain || block.Filename != name {
			t.Errorf("%s: the backend is %s at %q, in %s", name, kind, path, block.Filename)
		}
	}
}

func TestAFileThatDoesNotParseIsNamed(t *testing.T) {
	for _, name := range []string{"a.tf", "a.tf.json"} {
		for _, content := range []string{"broken {", "a b c", `a { b { c = } }`, "a = " + strings.Repeat("[", 400_000)} {
			if file, err := tfconfig.Parse(name, []byte(content)); file == nil || fmt.Sprint(err) != name+" cannot be parsed" {
				t.Errorf("%.20q: %v", content, err)
			}
		}
	}
}

func TestFilesOfEachEngine(t *testing.T) {
	names := strings.Fields(".hidden.tf a.tf a.tf.json a.tfvars a.tofu a_override.tf b.tf~ override.tofu.json z.tf")
	for tofu, want := range map[bool]string{
		false: "a.tf a.tf.json z.tf a_override.tf",
		true:  "a.tf.json a.tofu z.tf a_override.tf override.tofu.json",
	} {
		if got := strings.Join(tfconfig.Files(names, tofu), " "); got != want {
			t.Errorf("tofu %t: %s", tofu, got)
		}
	}
}
