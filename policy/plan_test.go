package policy

import "testing"

func TestChangeKind(t *testing.T) {
	for _, test := range []struct {
		change      Change
		kind        Kind
		destructive bool
	}{
		{Change{Actions: []string{"create"}}, Create, false},
		{Change{Actions: []string{"update"}, Importing: true}, Update, false},
		{Change{Actions: []string{"delete"}}, Delete, true},
		{Change{Actions: []string{"delete", "create"}}, Replace, true},
		{Change{Actions: []string{"create", "delete"}}, Replace, true},
		{Change{Actions: []string{"create", "forget"}}, Forget, false},
		{Change{Actions: []string{"forget", "create"}}, Forget, false},
		{Change{Actions: []string{"no-op"}, Importing: true}, Import, false},
		{Change{Actions: []string{"no-op"}, PreviousAddress: "a.old"}, Move, false},
		{Change{Actions: []string{"create", "melt"}}, Unknown, true},
		{Change{}, Unknown, true},
	} {
		if c := test.change; c.Kind() != test.kind || c.Destructive() != test.destructive {
			t.Errorf("%+v is %s, destructive %t; want %s, %t", c, c.Kind(), c.Destructive(), test.kind, test.destructive)
		}
	}
}
