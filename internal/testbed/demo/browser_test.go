package demo

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

//go:embed testdata/visitor.js
var visitorScript string

// visitor uses the page in a real Chromium.
type visitor struct {
	t   *testing.T
	tab context.Context
}

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// visit fails the test on a script's error, an alert, and whatever the page's content policy has to block.
func visit(t *testing.T, url string) visitor {
	browser, closeBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testtools.Program(t, "chromium")),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it will not start as root with one
		chromedp.NoInheritEnv,
		chromedp.Env("PATH="+os.Getenv("PATH"), "HOME="+t.TempDir()),
		chromedp.StartTimeout(patience),
		chromedp.WindowSize(1400, 1000),
		chromedp.DisableGPU,
		// It can reach nothing but the demo.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
	)...)
	t.Cleanup(closeBrowser)
	tab, closeTab := chromedp.NewContext(browser, chromedp.WithListener(func(event any) {
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("a script failed: %+v", event.ExceptionDetails.Exception)
		case *page.EventJavascriptDialogOpening:
			t.Errorf("the page opened a dialog: %s", event.Message)
		case *log.EventEntryAdded:
			if event.Entry.Source == "security" {
				t.Error(event.Entry.Text)
			}
		}
	}))
	t.Cleanup(closeTab)
	v := visitor{t, tab}
	v.must(chromedp.Do(tab)) // the browser lives as long as the context of the first call
	v.does(chromedp.Navigate(url))
	evaluate[chromedp.Void](v, visitorScript, patience.Milliseconds())
	return v
}

func (v visitor) must(err error) {
	v.t.Helper()
	if err != nil {
		v.t.Fatal(err)
	}
}

func (v visitor) does(action chromedp.Action[chromedp.Void]) {
	v.t.Helper()
	result(v, action)
}

func result[Value any](v visitor, action chromedp.Action[Value]) Value {
	v.t.Helper()
	ctx, cancel := context.WithTimeout(v.tab, 2*patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	v.must(err)
	return value
}

// evaluate calls a JavaScript function in the page, and waits for its result.
func evaluate[Value any](v visitor, function string, args ...any) Value {
	v.t.Helper()
	list, err := json.Marshal(append([]any{}, args...))
	v.must(err)
	return result(v, chromedp.Evaluate[Value](fmt.Sprintf("(%s)(...%s)", function, list), chromedp.EvalAwaitPromise))
}
