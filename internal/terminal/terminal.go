package terminal

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Is reports whether w is a terminal.
func Is(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Columns is the width of the terminal w, or 0 if it has none.
func Columns(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok {
		return 0
	}
	columns, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return columns
}

func understandsEscapes(w io.Writer) bool { return Is(w) && os.Getenv("TERM") != "dumb" }

// Style is the parameter of an ANSI graphic rendition.
type Style string

const (
	Plain  Style = ""
	Bold   Style = "1"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Palette styles text for one writer. The zero value leaves text as it is.
type Palette struct{ colour bool }

// PaletteFor has colours only if w is a terminal that can show them and NO_COLOR is unset or empty.
func PaletteFor(w io.Writer) Palette {
	return Palette{colour: understandsEscapes(w) && os.Getenv("NO_COLOR") == ""}
}

// Paint returns text in a style.
func (p Palette) Paint(s Style, text string) string {
	if !p.colour || s == Plain {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}
