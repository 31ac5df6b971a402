package blockkit_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
)

var names = blockkit.Names{"U1": "mika", "C1": "infra"}

func TestMrkdwn(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		text                string
		verbatim            bool
		plain, pings, links string
	}{
		{text: "*bold _both_* ~gone~ `a_b *c*`", plain: "bold both gone a_b *c*"},
		{text: "aws_s3_bucket.my_logs ~1 * 2", plain: "aws_s3_bucket.my_logs ~1 * 2"},
		{text: "*open\nclose*", plain: "*open\nclose*"},
		{text: "&lt;!channel&gt; &amp;lt; &quot;", plain: "<!channel> &lt; &quot;"},
		{text: "<@U1> <#C1> <!subteam^S1|ops> <!here>", verbatim: true, plain: "@mika #infra @S1 @here", pings: "S1 U1 here"},
		{text: "@channel @mika me@here.org", plain: "@channel @mika me@here.org", pings: "U1 channel"},
		{text: "@channel https://a.example", verbatim: true, plain: "@channel https://a.example"},
		{text: "see https://a.example/x.", plain: "see https://a.example/x.", links: "https://a.example/x"},
		{text: "_<https://a.example/?a=_&amp;b|#49>_", plain: "#49", links: "https://a.example/?a=_&b"},
		{text: "log\n```\n*x* <!everyone>\n```\nend", plain: "log\n*x* @everyone\nend", pings: "everyone"},
		{text: "> one\n&gt; two\nthree", plain: "│ one\n│ two\nthree"},
		{text: "<!date^86400^{date_short} at {time}|then> :warning: :nope:", plain: "Jan 2, 1970 at 12:00 AM ⚠️ :nope:"},
		{text: "*<a>", plain: "*a", links: "a"},
	} {
		l := blockkit.Layout{blockkit.Mrkdwn{Names: names, BareNames: !tc.verbatim, BareURLs: !tc.verbatim}.Draw(tc.text)}
		got := []string{l.Plain(), strings.Join(l.Pings(), " "), strings.Join(l.Links(), " ")}
		if want := []string{tc.plain, tc.pings, tc.links}; !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", tc.text, got, want)
		}
	}
}

func TestDraw(t *testing.T) {
	t.Parallel()
	blocks, err := blockkit.ParseMessage([]byte(`[
		{"type":"header","text":{"type":"plain_text","text":"prod &amp; <!here> :x:","emoji":false}},
		{"type":"section","fields":[{"type":"mrkdwn","text":"@everyone"},{"type":"mrkdwn","text":"@here","verbatim":true}],
			"accessory":{"type":"button","text":{"type":"plain_text","text":"Open"},"url":"https://b.example"}},
		{"type":"rich_text","elements":[
			{"type":"rich_text_section","elements":[{"type":"text","text":"&amp; <!here> "},{"type":"user","user_id":"U1"},{"type":"text","text":"\n"}]},
			{"type":"rich_text_list","style":"ordered","indent":1,"elements":[
				{"type":"rich_text_section","elements":[{"type":"link","url":"https://a.example","text":"#49"}]},
				{"type":"rich_text_section","elements":[{"type":"emoji","name":"x"},{"type":"channel","channel_id":"C1"}]}]},
			{"type":"rich_text_quote","elements":[{"type":"broadcast","range":"channel"}]},
			{"type":"rich_text_preformatted","elements":[{"type":"date","timestamp":0,"format":"{date_num}"}]}]},
		{"type":"context","elements":[{"type":"plain_text","text":"run 41"},{"type":"plain_text","text":"5be1"}]}]`))
	if err != nil {
		t.Fatal(err)
	}
	l := names.Draw(blocks)
	got := []string{l.Plain(), strings.Join(l.Pings(), " "), strings.Join(l.Links(), " ")}
	want := []string{
		"prod & <!here> :x:\n@everyone\n@here\n[ Open ]\n&amp; <!here> @mika\n  1. #49\n  2. ❌#infra\n│ @channel\n1970-01-01\nrun 41  5be1",
		"U1 channel everyone",
		"https://a.example https://b.example",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
