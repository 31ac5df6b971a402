package scenario

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestAVersionFileAtTheTopIsHonoured(t *testing.T) {
	w := newWorld(t, sample.with(files{".terraform-version": ">= 1.0\n"}))
	w.serve(prodTerraform)
	w.reads(w.next("prod", policy.Waiting), " · Terraform 1.")
	w.merge(mika, "Pin an old version", files{".terraform-version": "0.12.31\n"})
	w.reads(w.next("prod", policy.Failed), ".terraform-version pins 0.12.31")
}
