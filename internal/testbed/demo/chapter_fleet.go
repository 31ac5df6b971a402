package demo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/plangate/plangate/internal/terminal"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// flipCable leaves or removes the file by which the sample's inventory knows that web2 is down.
func (d *demo) flipCable(_ context.Context, who string) (string, error) {
	mark := filepath.Join(string(d.datacenter), "web2", "unplugged")
	if os.Remove(mark) == nil {
		return who + " plugs web2 in again.", nil
	}
	err := os.WriteFile(mark, []byte("yes\n"), 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("web2 does not exist yet; approve prod's card first")
	}
	return who + " trips over web2's network cable.", err
}

// hostDown goes on with the card of the chapter before it.
func hostDown(s *story) {
	s.say("That card has a second hold, since web2 did not answer the preview.")
	s.refused(stage.Sam, "Approve", "Unreachable, so not previewed: web2")
	s.click(stage.Sam, "Waive")
	s.fillIn(stage.Sam, "web1 carries the traffic meanwhile")
	s.edited("sam waived the hold")
	s.untouched()
	s.click(stage.Sam, "Approve")
	s.applied()
	s.edited("Applied without 1 host: web2")
	s.changed(disks{"web1/sudoers": "admin1", "web1/shop.conf": "release = 3", "web2/shop.conf": "release = 2"})

	s.happen(stage.Lee, (*demo).flipCable)
	s.answered(stage.Mika, "Catch up", terminal.Yellow, "card is on the way")
	s.card("prod", policy.Waiting, "Catch-up of web2", "Render shop.conf (web2)")
	s.click(stage.Noor, "Approve")
	s.applied()
	s.changed(disks{"web2/shop.conf": "release = 3"})
}
