package demo

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/plangate/plangate/internal/terminal"
	"github.com/plangate/plangate/internal/testbed/demo/page"
	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
)

// Serve serves the page at a loopback address until ctx ends.
func Serve(ctx context.Context, address string, out Terminal, log *slog.Logger) error {
	listener, err := listen(address)
	if err != nil {
		return err
	}
	defer listener.Close() //nolint:errcheck // the server closes it too, if it gets that far
	return run(ctx, log, func(d *demo) error { return d.serve(ctx, listener, out) })
}

func (d *demo) serve(ctx context.Context, listener net.Listener, out Terminal) error {
	server := &http.Server{
		Handler: page.Handler(d.pageOptions()), ReadHeaderTimeout: 10 * time.Second,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	out.progress.Stop()
	out.introduce(d)
	out.paragraph(terminal.Bold, fmt.Sprintf("Open http://%s/", listener.Addr()))
	out.paragraph(terminal.Plain, "Ctrl-C ends the demo.")
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
		// An event that is under way must finish before its folder is removed.
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}

// listen keeps to loopback, because the page has no login.
func listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if ip, _ := netip.ParseAddr(host); err != nil || !ip.IsLoopback() {
		return nil, fmt.Errorf("--listen %q is not a loopback address and port, such as 127.0.0.1:8080; the page has no login, so it serves this machine only", address)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w; give --listen another port, or port 0 for any free one", err)
	}
	return listener, nil
}

func (d *demo) pageOptions() page.Options {
	opts := page.Options{Slack: d.Slack, Channels: stage.Channels, Disk: d.pageFiles, Commands: true, Home: true}
	names := map[string]string{}
	for _, name := range stage.Cast {
		names[stage.SlackID(name)] = name
		opts.Users = append(opts.Users, fakeslack.User{ID: stage.SlackID(name), Name: name})
	}
	for _, e := range events {
		do := func(ctx context.Context, user string) (string, error) { return e.do(d, ctx, names[user]) }
		opts.Events = append(opts.Events, page.Event{Label: e.label, Help: e.help, Do: do})
	}
	return opts
}

func (d *demo) pageFiles() []page.File {
	var files []page.File
	now := d.datacenter.read()
	for _, path := range slices.Sorted(maps.Keys(now)) {
		files = append(files, page.File{Path: path, Content: now[path]})
	}
	return files
}
