package mask

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var hclTemplates = strings.NewReplacer("${", "$${", "%{", "%%{")

// escaped returns value as it is, and as it looks inside a JSON or HCL string.
func escaped(value string) []string {
	quoted := unquote(strconv.Quote(value))
	plain := jsonEscaped(value, false)
	return []string{
		value,
		quoted,
		hclTemplates.Replace(quoted),
		plain,
		jsonEscaped(plain, false), // JSON inside JSON
		jsonEscaped(value, true),
		asciiOnly(plain),
	}
}

func unquote(quoted string) string { return quoted[1 : len(quoted)-1] }

func jsonEscaped(value string, html bool) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(html)
	_ = encoder.Encode(value) // any string can be encoded
	return unquote(strings.TrimSpace(text.String()))
}

// asciiOnly escapes JSON further, as Python does.
func asciiOnly(text string) string {
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			ascii.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return ascii.String()
}

// lines returns the lines of a value that has several, since a diff or a prefixed log shows them apart.
func lines(value string) []string {
	if !strings.Contains(value, "\n") {
		return nil
	}
	var forms []string
	for line := range strings.Lines(value) {
		if maskable(line) {
			forms = append(forms, escaped(strings.TrimSpace(line))...)
		}
	}
	return forms
}

// maxRemnant bounds the forms that remnants makes of one line.
const maxRemnant = 128

// remnants returns what may be left of value when a provisioner fails: Terraform quotes the last 8 kB of its output,
// wherever that begins.
func remnants(value string) []string {
	var forms []string
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		for cut := max(1, len(line)-maxRemnant); cut <= len(line)-MinLength; cut++ {
			forms = append(forms, "Output: "+line[cut:])
		}
	}
	return forms
}

// minBase64Core keeps a fragment of base64 from matching by chance.
const minBase64Core = 8

// encoded returns the URL and base64 encodings of value.
func encoded(value string) []string {
	percent := strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	forms := []string{
		url.QueryEscape(value),
		url.PathEscape(value),
		url.User(value).String(),
		percent,
		strings.ReplaceAll(percent, "%2F", "/"), // Python's quote
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		padded := encoding.EncodeToString([]byte(value))
		forms = append(forms, padded, strings.TrimRight(padded, "="))
		// Within a longer text, such as user:password, the value starts at one of three offsets,
		// and the characters at its ends depend on its neighbours.
		for offset := range 3 {
			shifted := encoding.EncodeToString(append(make([]byte, offset), value...))
			if core := shifted[(offset*8+5)/6 : (offset+len(value))*8/6]; len(core) >= minBase64Core {
				forms = append(forms, core)
			}
		}
	}
	return forms
}

const passwordKey = `(?i)(?:password|passwd|pwd|secret|token|accountkey|accesskey)\s*=\s*`

// passwords capture the password of a connection string. Dialects disagree on what ends it, so each reading is kept.
var passwords = []*regexp.Regexp{
	regexp.MustCompile(`://[^:/\s]*:([^@\s]+)@`),
	regexp.MustCompile(`://[^:/\s]*:(\S+)@`),
	regexp.MustCompile(`^[^:/\s]*:([^/\s]\S*)@`), // MySQL's has no scheme
	regexp.MustCompile(passwordKey + `'((?:\\.|[^'])*)'`),
	regexp.MustCompile(passwordKey + `"([^"]*)"`),
	regexp.MustCompile(passwordKey + `\{([^}]*)\}`),
	regexp.MustCompile(passwordKey + `(\S+)`),
	regexp.MustCompile(passwordKey + `([^;\n]+)`),
	regexp.MustCompile(passwordKey + `([^&\s]+)`),
}

var libpqEscapes = strings.NewReplacer(`\'`, `'`, `\\`, `\`)

// embeddedPasswords returns the passwords in a URL or a key=value connection string, as written and as meant.
func embeddedPasswords(value string) []string {
	if !strings.ContainsAny(value, "@=") {
		return nil
	}
	var found []string
	for _, pattern := range passwords {
		for _, groups := range pattern.FindAllStringSubmatch(value, -1) {
			decoded, _ := url.PathUnescape(groups[1]) // empty if it was not escaped after all
			found = append(found, groups[1], decoded, libpqEscapes.Replace(groups[1]))
		}
	}
	return found
}
