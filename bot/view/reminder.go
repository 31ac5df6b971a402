package view

import (
	"fmt"

	"github.com/plangate/plangate/pipeline"
)

// reminderEntry is the newest reminder, while it is still of use. It is a message of its own, since only a new mention notifies.
func reminderEntry(v pipeline.View) []Entry {
	run := v.Run
	line := needs(v)
	if len(run.Reminders) == 0 || line == nil {
		return nil
	}
	reminder := run.Reminders[len(run.Reminders)-1]
	if reminder.State != run.State || reminder.At.Before(run.CalledAt) {
		return nil
	}
	title := "Reminder"
	if reminder.Expiring {
		title = "About to expire"
	}
	return []Entry{{Name: fmt.Sprint("reminder-", len(run.Reminders)), Once: true, Message: say(title+": "+headline(v), func(p *page) {
		p.line(bold("⏰ "+title+": "), plainf("run %d of %s has waited since ", run.ID, run.Env), date(run.CalledAt),
			plain(", and expires "), date(run.ExpiresAt), plain("."))
		p.line(line...)
	})}}
}

// CallNames names the entries that notify those who are needed now.
func CallNames(v pipeline.View) []string {
	names := []string{callName(v.Run)}
	for _, e := range reminderEntry(v) {
		names = append(names, e.Name)
	}
	return names
}
