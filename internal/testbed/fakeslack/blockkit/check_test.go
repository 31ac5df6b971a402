package blockkit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakeslack/blockkit"
)

const (
	divider = `{"type":"divider"}`
	word    = `{"type":"plain_text","text":"x"}`
	varying = `{"type":"plain_text","text":"%s"}`
	button  = `{"type":"button","text":` + word + `}`
	field   = `"element":{"type":"plain_text_input"}`
)

func message(blocks string) error {
	_, err := blockkit.ParseMessage([]byte("[" + blocks + "]"))
	return err
}

func view(kind string) func(string) error {
	return func(fields string) error {
		_, err := blockkit.ParseView([]byte(`{"type":"`+kind+`",`+fields+`}`), kind)
		return err
	}
}

func inButton(fields string) string {
	return `{"type":"actions","elements":[{"type":"button",` + fields + `}]}`
}

func inConfirm(title, text, yes, no string) string {
	return inButton(`"text":` + word + `,"confirm":{"title":` + title + `,"text":` + text + `,"confirm":` + yes + `,"deny":` + no + `}`)
}

func inRichText(inlines string) string {
	return `{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[` + inlines + `]}]}`
}

func TestEachLimitAdmitsItsValueAndRefusesOneMore(t *testing.T) {
	t.Parallel()
	modal, home := view("modal"), view("home")
	const body = `"blocks":[` + divider + `],`
	for name, tc := range map[string]struct {
		parse    func(string) error
		template string
		item     string // what is counted; bytes if empty
		limit    int
	}{
		"message blocks":   {message, `%s`, divider, 50},
		"modal blocks":     {modal, `"title":` + word + `,"blocks":[%s]`, divider, 100},
		"home blocks":      {home, `"blocks":[%s]`, divider, 100},
		"fields":           {message, `{"type":"section","fields":[%s]}`, word, 10},
		"context elements": {message, `{"type":"context","elements":[%s]}`, word, 10},
		"buttons":          {message, `{"type":"actions","elements":[%s]}`, button, 25},
		"header":           {message, `{"type":"header","text":` + varying + `}`, "", 150},
		"section":          {message, `{"type":"section","text":` + varying + `}`, "", 3000},
		"field":            {message, `{"type":"section","fields":[` + varying + `]}`, "", 2000},
		"context":          {message, `{"type":"context","elements":[` + varying + `]}`, "", 3000},
		"summed text":      {message, `{"type":"header","text":` + word + `},` + inRichText(`{"type":"text","text":"%s"}`), "", 11_999},
		"block id":         {message, `{"type":"divider","block_id":"%s"}`, "", 255},
		"action id":        {message, inButton(`"text":` + word + `,"action_id":"%s"`), "", 255},
		"button text":      {message, inButton(`"text":` + varying), "", 75},
		"button value":     {message, inButton(`"text":` + word + `,"value":"%s"`), "", 2000},
		"button url":       {message, inButton(`"text":` + word + `,"url":"%s"`), "", 3000},
		"button label":     {message, inButton(`"text":` + word + `,"accessibility_label":"%s"`), "", 75},
		"confirm title":    {message, inConfirm(varying, word, word, word), "", 100},
		"confirm text":     {message, inConfirm(word, varying, word, word), "", 300},
		"confirm yes":      {message, inConfirm(word, word, varying, word), "", 30},
		"confirm no":       {message, inConfirm(word, word, word, varying), "", 30},
		"input label":      {message, `{"type":"input",` + field + `,"label":` + varying + `}`, "", 2000},
		"input hint":       {message, `{"type":"input",` + field + `,"label":` + word + `,"hint":` + varying + `}`, "", 2000},
		"placeholder":      {message, `{"type":"input","label":` + word + `,"element":{"type":"plain_text_input","placeholder":` + varying + `}}`, "", 150},
		"modal title":      {modal, body + `"title":` + varying, "", 24},
		"modal submit":     {modal, body + `"title":` + word + `,"submit":` + varying, "", 24},
		"modal close":      {modal, body + `"title":` + word + `,"close":` + varying, "", 24},
		"private metadata": {home, body + `"private_metadata":"%s"`, "", 3000},
		"callback id":      {home, body + `"callback_id":"%s"`, "", 255},
		"external id":      {home, body + `"external_id":"%s"`, "", 255},
	} {
		with := func(n int) error {
			// Two-byte letters, so that counting anything but bytes fails.
			filling := strings.Repeat("é", n/2) + strings.Repeat("x", n%2)
			if tc.item != "" {
				filling = strings.Repeat(tc.item+",", n-1) + tc.item
			}
			return tc.parse(fmt.Sprintf(tc.template, filling))
		}
		if err := with(tc.limit); err != nil {
			t.Errorf("%s: %d was refused: %v", name, tc.limit, err)
		}
		if with(tc.limit+1) == nil {
			t.Errorf("%s: %d was accepted", name, tc.limit+1)
		}
	}
}

func TestMalformedContent(t *testing.T) {
	t.Parallel()
	const sameAction = `{"type":"button","action_id":"a","text":` + word + `}`
	for _, tc := range []struct {
		err  error
		want string
	}{
		{message(`{`), "invalid_blocks_format"},
		{message(`{}`), "unsupported block type"},
		{message(`{"type":"section"}`), "blocks/0/text: missing"},
		{message(`{"type":"section","text":{"type":"mrkdwn","text":""}}`), "0 bytes"},
		{message(`{"type":"section","text":{"type":"mrkdwn","text":"x","emoji":false}}`), "emoji is not allowed"},
		{message(`{"type":"section","text":{"type":"plain_text","text":"x","verbatim":true}}`), "verbatim is not allowed"},
		{message(`{"type":"header","text":{"type":"mrkdwn","text":"x"}}`), "must be plain_text"},
		{message(`{"type":"context","elements":[]}`), "0, must be 1 to 10"},
		{message(`{"type":"actions","elements":[]}`), "0, must be 1 to 25"},
		{message(`{"type":"rich_text","elements":[]}`), "blocks/0/elements: empty"},
		{message(`{"type":"rich_text","elements":[{"type":"rich_text_list","style":"bullet"}]}`), "elements/0/elements: empty"},
		{message(inRichText(``)), "elements/0/elements: empty"},
		{message(inRichText(`{"type":"text","text":""}`)), "text: empty"},
		{message(inRichText(`{"type":"user"}`)), "user_id: empty"},
		{message(inButton(`"text":` + word + `,"style":"default"`)), `style: "default"`},
		{message(`{"type":"divider","block_id":"b"},{"type":"divider","block_id":"b"}`), `"b" is used twice`},
		{message(`{"type":"actions","elements":[` + sameAction + `,` + sameAction + `]}`), `"a" is used twice`},
		{message(`{"type":"input","label":` + word + `,"element":{"type":"plain_text_input","min_length":3001}}`), "min_length"},
		{view("modal")(`"title":` + word + `,"blocks":[{"type":"input","label":` + word + `,` + field + `}]`), "submit: required"},
		{view("home")(`"blocks":[` + inRichText(`{"type":"text","text":"`+strings.Repeat("x", 250_000)+`"}`) + `]`), "view_too_large"},
	} {
		if tc.err == nil || !strings.Contains(tc.err.Error(), tc.want) {
			t.Errorf("error = %v, want %s", tc.err, tc.want)
		}
	}
}
