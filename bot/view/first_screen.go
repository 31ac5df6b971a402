package view

// A phone shows about this much of a message, above one row of buttons.
const (
	screenLines = 24
	screenWidth = 42 // characters
	// headingLines keeps a heading with the start of what it heads.
	headingLines = 3
)

// keepOnFirstScreen has draw called once: where the page would pass a phone's first screen, or else by drawHeldBack.
func (p *page) keepOnFirstScreen(lines int, draw func(p *page, moreBelow bool)) {
	p.kept = draw
	p.height += lines
}

// drawHeldBack draws what was to be kept on the first screen, unless that has happened.
func (p *page) drawHeldBack(moreBelow bool) {
	if draw := p.kept; draw != nil {
		p.kept = nil
		draw(p, moreBelow)
	}
}

// overflows reports whether so many more lines would push what is kept off the first screen.
func (p *page) overflows(lines int) bool { return p.kept != nil && p.height+lines > screenLines }

// makeRoom is called before anything that takes up lines.
func (p *page) makeRoom(lines int) {
	reserved := lines
	if len(p.parts) == 0 {
		reserved += headingLines
	}
	if p.overflows(reserved) {
		p.drawHeldBack(true)
	}
	p.height += lines
}

// together adds lines that the buttons must not come between.
func (p *page) together(lines [][]span) {
	var all []span
	for _, line := range lines {
		all = append(append(all, lineBreak()), line...)
	}
	p.line(all[1:]...)
}

// heightOf estimates how many lines of a phone some text takes.
func heightOf(spans []span) int {
	lines := 1
	width := 0
	for _, s := range spans {
		if s.breaks {
			lines += 1 + width/screenWidth
			width = 0
		}
		width += s.width
	}
	return lines + width/screenWidth
}
