package policy

// Risky reports whether the run makes something worse, or may. It then needs an approval, whatever the settings say.
func (r *Run) Risky() bool { return r.Plan.Risky() }
