package mask

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	identifier = `[\pL_][\pL\d_-]*`
	quotedText = `"(?:[^"\\]|\\.)*"`
	index      = `(?:\[(?:\d+|` + quotedText + `)\])?`
)

var (
	// addressPattern captures a resource's type and name.
	addressPattern = regexp.MustCompile(`(?:module\.` + identifier + index + `\.)*(?:(?:data|ephemeral|action)\.)?` +
		`((?:[a-z][a-z0-9]*_[\w-]+|external|http)\.` + identifier + `)` + index)
	blockHeading = regexp.MustCompile(`(?:resource|data|ephemeral|action) "([\w-]+)" "(` + identifier + `)"`)
	instanceKey  = regexp.MustCompile(quotedText)
)

// AddAddress keeps a resource's address readable, apart from instance keys that hold a secret.
func (m *Masker) AddAddress(address string) {
	if strings.Contains(address, `"`) {
		address = instanceKey.ReplaceAllString(address, "")
	}
	steps := strings.Split(address, ".")
	resource, _, _ := strings.Cut(strings.Join(steps[max(0, len(steps)-2):], "."), "[")
	m.mu.Lock()
	defer m.mu.Unlock()
	m.resources[resource] = true
}

// AddPrinted keeps an address readable with all its keys, since the card shows it so.
func (m *Masker) AddPrinted(address string) {
	m.AddAddress(address)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.printed[address] = true
}

// ReplaceKeys returns an address with what replace makes of each of its instance keys, which it gets without the quotes.
func ReplaceKeys(address string, replace func(key string) string) string {
	return instanceKey.ReplaceAllStringFunc(address, func(key string) string { return `"` + replace(unquote(key)) + `"` })
}

// HidesKey reports whether an instance key holds a secret, and not just a name that some secret is equal to.
func (m *Masker) HidesKey(key string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.hidesKey([]byte(key))
}

func (m *Masker) hidesKey(key []byte) bool {
	hits, _, _ := m.tree.find(key, len(key))
	holds := slices.ContainsFunc(hits, func(h hit) bool { return h.inKeys }) || len(shapesIn(key)) > 0 || len(urlPasswords(key)) > 0
	return holds && !riskValue.Match(key)
}

const namePart = `(?:[A-Za-z][a-z]{0,13}|\d{1,4}|[a-z]{1,4}\d{1,2})`

var plainName = regexp.MustCompile(`^` + namePart + `(?:[-_./]` + namePart + `){0,2}$`)

// hiddenInKeys weighs a secret that became a key against a name that is equal to one by chance, or to hide the instance.
// Terraform refuses a marked value as a key, so there it takes the look of a generated password.
func hiddenInKeys(value string, from origin) bool {
	const shortestGenerated = 12
	switch from {
	case marked:
		return len(value) >= shortestGenerated && !strings.HasPrefix(value, "arn:") && !plainName.MatchString(value) &&
			strings.ContainsFunc(value, unicode.IsUpper) &&
			strings.ContainsFunc(value, unicode.IsLower) &&
			strings.ContainsFunc(value, unicode.IsDigit)
	case named:
		return !plainName.MatchString(value)
	default:
		return true
	}
}

// addressesIn finds the addresses of known resources in a line, without the keys that hold a secret.
func (m *Masker) addressesIn(line []byte) (found []span) {
	if len(m.resources) == 0 {
		return nil
	}
	for _, at := range addressPattern.FindAllSubmatchIndex(line, -1) {
		if !m.resources[string(line[at[2]:at[3]])] {
			continue
		}
		address := line[at[0]:at[1]]
		start := at[0]
		for _, key := range instanceKey.FindAllIndex(address, -1) {
			if !m.printed[string(address)] && m.hidesKey(address[key[0]+1:key[1]-1]) {
				found = append(found, span{start, at[0] + key[0] + 1})
				start = at[0] + key[1] - 1
			}
		}
		found = append(found, span{start, at[1]})
	}
	for _, at := range blockHeading.FindAllSubmatchIndex(line, -1) {
		if m.resources[string(line[at[2]:at[3]])+"."+string(line[at[4]:at[5]])] {
			found = append(found, span{at[0], at[1]})
		}
	}
	return found
}
