package storage

import (
	"context"

	"github.com/plangate/plangate/policy"
)

// Report returns a drift report, or nil if there is no such one.
func (r reader) Report(ctx context.Context, id int64) (*policy.Report, error) {
	return body[policy.Report](ctx, r, `SELECT body FROM reports WHERE id = $1`, id)
}

// SaveReport stores a drift report, numbering it if it is new.
func (t *Tx) SaveReport(ctx context.Context, report *policy.Report) (err error) {
	if report.ID == 0 {
		report.ID, err = t.next(ctx, "reports")
		if err != nil {
			return err
		}
	}
	return t.execBody(ctx, `INSERT INTO reports (body, id) VALUES ($1, $2)
		ON CONFLICT (id) DO UPDATE SET body = excluded.body`, report, report.ID)
}
