package policy

import "testing"

func TestDestroyNever(t *testing.T) {
	for _, test := range []struct {
		pattern, address string
		covered          bool
	}{
		{"db.main", "db.main", true},
		{"db.main", "db.main[0]", true},
		{"db.main", `module.a["x.y"].module.b[1].db.main["k]\".module.z"]`, true},
		{"db.*", `module.a["\\"].db.main`, true},
		{"db.main[0]", "module.a.db.main[0]", true},
		{"db.main", "module.module.db.main", true},
		{"module.b.db.main", "module.a.module.b[0].db.main[1]", true},
		{"module.a.*", `module.a["x"].db.main`, true},
		{"module.a", `module.a["x"].module.b.db.main`, true},
		{`module.a["x"].db.main`, `module.a["x"].db.main[0]`, true},
		{`module.a["x"].db.main`, `module.a["y"].db.main`, false},
		{"db.main[0]", "db.main[1]", false},
		{"db.main", "db.main2", false},
		{"db.*", "other_db.main", false},
		{"db.*", "module.db.disk.main", false},
		{"db.*", `disk.a["module.m.db.main"]`, false},
		{"module.a", "module.ab.db.main", false},
	} {
		rules, want := DestroyRules{Never: []string{test.pattern}, Allow: []string{"*"}}, Preallowed
		if test.covered {
			want = Forbidden
		}
		for _, change := range []Change{
			{Address: test.address, Actions: []string{"delete"}},
			{Address: "new.name", PreviousAddress: test.address, Actions: []string{"create", "delete"}},
		} {
			if got := rules.Judge(change); got != want {
				t.Errorf("never %s, %+v: got %s, want %s", test.pattern, change, got, want)
			}
		}
	}
}

func TestDestroyAllow(t *testing.T) {
	rules := DestroyRules{Never: []string{"db.*"}, Allow: []string{"tmp.*", "disk.one"}}
	deletes := []string{"delete"}
	for _, test := range []struct {
		change Change
		want   DestroyVerdict
	}{
		{Change{Address: "db.a", Actions: []string{"update"}}, Harmless},
		{Change{Address: "db.a", Actions: []string{"forget", "create"}}, Harmless},
		{Change{Address: "db.a", Actions: []string{"melt"}}, Forbidden},
		{Change{Address: "tmp.a", Actions: deletes}, Preallowed},
		{Change{Address: "tmp.a", PreviousAddress: "tmp.b", Actions: deletes}, Preallowed},
		{Change{Address: "tmp.a", PreviousAddress: "disk.two", Actions: deletes}, Blocked},
		{Change{Address: "tmp.a", Actions: []string{"delete", "melt"}}, Blocked},
		{Change{Address: "module.m.tmp.a", Actions: deletes}, Blocked},
		{Change{Address: "disk.one[0]", Actions: deletes}, Blocked},
	} {
		if got := rules.Judge(test.change); got != test.want {
			t.Errorf("%+v: got %s, want %s", test.change, got, test.want)
		}
	}
}
