package mask

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// evidence is what an approver has to see of a line. It goes by the line and not by the secret, since an author who
// wants something hidden can declare any part of it, or more than all of it, a password.
type evidence struct {
	line  []byte
	marks []mark
	firm  []span // shown, whatever secret overlaps it
	loose []span // among other words: shown unless it is a part of a longer secret, such as a passphrase
}

func anyOf(patterns ...string) string { return `(?:` + strings.Join(patterns, `|`) + `)` }

const compass = `(?:north|south|east|west|central)`

// riskValue is a value that says who can reach a thing, what they may do, where it is or what it costs.
var riskValue = regexp.MustCompile(`^` + anyOf(
	// Networks.
	`\d{1,3}(?:\.\d{1,3}){3}/\d{1,2}`, `[0-9a-fA-F]{0,4}(?::[0-9a-fA-F]{0,4}){2,7}/\d{1,3}`, `0\.0\.0\.0(?::\d+)?`, `255\.255\.255\.255`,
	`(?i:tcp|udp|icmp(?:v6)?|https?|all|any|ingress|egress|inbound|outbound|internet(?:-facing)?|internal|external)`, `-1`,
	// Rights.
	`\*`, `(?:\*|[a-z0-9-]+):[A-Za-z]*\*`, `arn:aws[a-z-]*:iam::(?:aws:policy/[\w/-]+|(?:\d{12}|\*):root)`, `roles/[a-z][A-Za-z.]+`,
	`(?i:allow|deny)`, `Statement|Effect|Condition|(?:Not)?(?:Action|Resource|Principal)`, `Owner|Contributor|cluster-admin|system:masters`,
	`(?i:public|private|public-?read(?:-?write)?|authenticated-?read|all(?:Authenticated)?Users|FULL_CONTROL)`,
	// Switches.
	`(?i:true|false|null|none|enabled|disabled|suspended|required|optional)`,
	// Regions and zones of AWS, Google Cloud and Azure.
	`[a-z]{2}(?:-gov)?-`+compass+`{1,2}-\d[a-z]?`, `(?:us|me|europe|asia|africa|australia|(?:north|south)america)-`+compass+`{1,2}\d{1,2}(?:-[a-z])?`,
	`(?i:(?:`+compass+` ?){1,2}(?:us|europe|asia|india) ?\d?)`,
	`(?i:(?:uk|uae|japan|korea|canada|brazil|france|germany|norway|sweden|poland|italy|spain|switzerland|australia|southafrica)(?: ?`+compass+`){1,2})`,
	// Their machine types.
	`(?:(?:db|cache|ml|kafka)\.)?[a-z]{1,4}\d[a-z0-9-]{0,7}\.(?:nano|micro|small|medium|metal|\d*x?large)(?:\.search)?`,
	`(?:[a-z]\d[a-z]?|db(?:-[a-z]\d)?)-(?:micro|small|medium|standard|custom|(?:high|mega|ultra)(?:mem|cpu|gpu))(?:-\d+g?)*`,
	`(?:Standard|Basic|Premium)_[A-Z]{1,3}\d*[a-z]{0,5}(?:_v\d)?`,
) + `$`)

// riskSettings are the values that are evidence only under some names: elsewhere, 5432 may be a PIN.
var riskSettings = []struct{ name, value *regexp.Regexp }{
	{
		regexp.MustCompile(`(?i)(?:^|[_-])ports?(?:$|[_-])|(?-i:Ports?$)|size|(?:^|_)count|capacity|replicas|storage|iops|memory|cpu|days|retention|period|ttl|timeout|mode$`),
		regexp.MustCompile(`^\d{1,6}(?:-\d{1,5})?$`),
	},
	{regexp.MustCompile(`(?i)actions?$|permissions$`), regexp.MustCompile(`^[a-z0-9-]+:[A-Z][A-Za-z]+$|^[a-z]+(?:\.[A-Za-z]+){2}$`)},
	{regexp.MustCompile(`(?i)version$|ssl_policy$`), regexp.MustCompile(`^(?:v|TLSv?|ELBSecurityPolicy-(?:TLS)?)?\d[\d._-]*$`)},
	{regexp.MustCompile(`(?i)ip_address$|address_prefix|source_ranges$|SourceIp$`), regexp.MustCompile(`^\d{1,3}(?:\.\d{1,3}){3}$`)},
}

// terraformWords say what happens to a resource.
var terraformWords = bytes.Split([]byte(`will be created|will be destroyed|will be updated in-place|will be replaced|must be replaced|`+
	`will be imported|will be read during apply|will be removed from the|will no longer be managed|will not be destroyed|`+
	`is tainted, so|has moved to|has been deleted|has changed|# forces replacement|# (because|# (moved from|# (imported from|`+
	`(deposed object|is not in configuration)|(known after apply)|(sensitive value)|: Refreshing state...|`+
	`: Creating...|: Modifying...|: Destroying...|: Reading...|: Importing...|`+
	`: Still creating...|: Still modifying...|: Still destroying...|: Still reading...|`+
	`: Creation complete|: Modifications complete|: Destruction complete|: Read complete|: Import complete`), []byte("|"))

var (
	// lineHeads capture what starts a line of Terraform's.
	lineHeads = []*regexp.Regexp{
		regexp.MustCompile(`^((?:Plan:|(?:Apply|Destroy) complete! Resources:)(?: \d+ (?:to )?[a-z]+[,.])+|Error: |Warning: |Changes to Outputs:|No changes\.)`),
		regexp.MustCompile(`^ *([-+~/]+ (?:create|destroy|update in-place|destroy and then create replacement|create replacement and then destroy))\s*$`),
		// An attribute's name. One that is not made of words may be a key of a secret map.
		regexp.MustCompile(`^[ +~-]*((?:[a-z]+\d{0,3}_)+[a-z]+\d{0,3}|[a-z]+|(?:[A-Z][a-z]+)+) +(?:= |\{)`),
	}
	// setting is a name up to where its value starts.
	setting = regexp.MustCompile(`([\w-]+)"? *[=:]$`)
	// wildcard ends an ARN that is hidden otherwise.
	wildcard = regexp.MustCompile(`"arn:aws[^"]*?([:/]?\*)"`)
)

// find looks only where it matters, since a log may have a secret on every line. The line may be an element of list.
func (e *evidence) find(m *Masker, list string) {
	if e.mayTouchAddress() {
		e.firm = m.addressesIn(e.line)
	}
	for _, words := range terraformWords {
		if start := bytes.Index(e.line, words); start >= 0 {
			e.firm = append(e.firm, span{start, start + len(words)})
		}
	}
	for _, pattern := range lineHeads {
		if at := pattern.FindSubmatchIndex(e.line); at != nil {
			e.firm = append(e.firm, span{at[2], at[3]})
		}
	}
	for _, at := range wildcard.FindAllSubmatchIndex(e.line, -1) {
		e.firm = append(e.firm, span{at[2], at[3]})
	}
	e.findValues(span{0, len(e.line)}, list)
}

func (e *evidence) touches(part span) bool {
	return slices.Contains(e.marks[part.start:part.end], hidden)
}

func (e *evidence) mayTouchAddress() bool {
	if bytes.Contains(e.line, []byte(`["`)) || bytes.Contains(e.line, []byte(`" "`)) {
		return true
	}
	start := 0
	for word := range bytes.SplitAfterSeq(e.line, []byte(" ")) {
		if bytes.ContainsRune(word, '.') && e.touches(span{start, start + len(word)}) {
			return true
		}
		start += len(word)
	}
	return false
}

// nextValue returns the next word, or the inside of a short string, and where to go on. It is empty if there is none.
func nextValue(text []byte, start int) (value span, next int) {
	const longestPhrase = 24
	inWord := func(c byte) bool { return dottedWord.has(c) || c == ':' || c == '/' || c == '*' }
	for ; start < len(text); start++ {
		inQuotes := text[start] == '"'
		end := start
		if inQuotes {
			end++
		}
		for end < len(text) && (inWord(text[end]) || inQuotes && text[end] == ' ' && end-start < longestPhrase) {
			end++
		}
		if inQuotes && end > start+1 && end < len(text) && text[end] == '"' && inWord(text[start+1]) {
			return span{start + 1, end}, end + 1
		}
		if word := bytes.TrimRight(text[start:end], ".:/-"); !inQuotes && len(word) > 0 {
			return span{start, start + len(word)}, end
		}
	}
	return span{}, len(text)
}

func (e *evidence) findValues(within span, name string) {
	for at := within.start; at < within.end; {
		var value span
		value, at = nextValue(e.line[:within.end], at)
		name = nameBefore(e.line[:value.start], name)
		if !e.touches(value) {
			continue
		}
		text := e.line[value.start:value.end]
		switch isRisk := bearsOnRisk(name, text); {
		case isRisk && isWhole(e.line, value):
			e.firm = append(e.firm, value)
		case isRisk:
			e.loose = append(e.loose, value)
		case bytes.ContainsRune(text, ' '):
			e.findValues(value, "")
		}
	}
}

// nameBefore returns the name whose value comes after text. An old value, or an earlier element, passes on its own.
func nameBefore(text []byte, previous string) string {
	const reach = 100
	trimmed := bytes.TrimRight(text, ` "+~-[`)
	switch {
	case len(trimmed) == 0, bytes.HasSuffix(trimmed, []byte("->")), bytes.HasSuffix(trimmed, []byte(",")):
		return previous
	case bytes.HasSuffix(trimmed, []byte("=")), bytes.HasSuffix(trimmed, []byte(":")):
		if groups := setting.FindSubmatch(trimmed[max(0, len(trimmed)-reach):]); groups != nil {
			return string(groups[1])
		}
	}
	return ""
}

func bearsOnRisk(name string, value []byte) bool {
	for _, s := range riskSettings {
		if name != "" && s.value.Match(value) && s.name.MatchString(name) {
			return true
		}
	}
	return riskValue.Match(value)
}

// isWhole reports whether a value is all of a string, or stands as Terraform prints numbers and booleans.
func isWhole(line []byte, value span) bool {
	before := line[:value.start]
	after := bytes.TrimSpace(line[value.end:])
	if bytes.HasSuffix(before, []byte(`"`)) {
		return bytes.HasPrefix(after, []byte(`"`))
	}
	signs := []string{" = ", " -> ", " + ", " - "}
	starts := slices.ContainsFunc(signs, func(sign string) bool { return bytes.HasSuffix(before, []byte(sign)) })
	return starts && (len(after) == 0 || strings.ContainsRune(",-#", rune(after[0])))
}

// hide marks what the secrets cover of a line, apart from the evidence.
func (m *Masker) hide(marks []mark, line []byte, secrets []span, list string) {
	for _, secret := range secrets {
		fill(marks, secret, hidden)
	}
	e := evidence{line: line, marks: marks}
	e.find(m, list)
	clear(marks)
	for _, secret := range secrets {
		// The last one that starts no later than the secret is the only one that can contain it.
		next, _ := slices.BinarySearchFunc(e.loose, secret.start+1, func(s span, start int) int { return s.start - start })
		if next == 0 || e.loose[next-1].end < secret.end {
			fill(marks, secret, hidden)
		}
	}
	for _, part := range e.firm {
		for i := part.start; i < part.end; i++ {
			if marks[i] == hidden {
				marks[i] = spared
			}
		}
	}
	// The signs and quotes around evidence say what happens to it.
	for start := 0; start < len(line); {
		end := start + 1
		for end < len(line) && marks[end] == marks[start] {
			end++
		}
		bordersEvidence := start > 0 && marks[start-1] == spared || end < len(line) && marks[end] == spared
		if marks[start] == hidden && bordersEvidence && len(bytes.Trim(line[start:end], layout)) == 0 {
			fill(marks, span{start, end}, shown)
		}
		start = end
	}
}

const layout = " \t\r\n\"=,#+-~/<>[]{}"
