package checkup

// Members reports on a team that could be read. Only those of its members who are in `people` count.
func (n Note) Members(all, inPeople int) {
	if inPeople == 0 {
		n.Warn("it grants nothing, since none of its members is in people: add them there")
	} else {
		n.Pass("people has %d of its %d members", inPeople, all)
	}
}
