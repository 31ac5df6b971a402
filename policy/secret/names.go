package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// stems are the parts of which every secret's name has one. No two start with the same two letters.
var stems = []string{"authoriz", "cred", "conn", "dsn", "key", "pass", "pw", "psk", "secret", "token"}

// stemAt is one more than the place in stems, by the first two letters.
var stemAt = func() (table [1 << 16]uint8) {
	for i, stem := range stems {
		table[pair(stem[0], stem[1])] = uint8(i + 1)
	}
	return table
}()

func pair(first, second byte) uint16 { return uint16(first|lowerCase)<<8 | uint16(second|lowerCase) }

const lowerCase = 'a' - 'A'

// Index returns the first place in text that may be within a secret's name, or -1. It is quick enough for whole plans and logs.
func Index[T string | []byte](text T) int {
	for i := range len(text) - 1 {
		place := stemAt[pair(text[i], text[i+1])]
		if place == 0 {
			continue
		}
		stem := stems[place-1]
		same := 2
		for same < len(stem) && i+same < len(text) && text[i+same]|lowerCase == stem[same] {
			same++
		}
		if same == len(stem) {
			return i
		}
	}
	return -1
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// nouns end a secret's name.
	nouns = setOf("pass pwd pw psk credential cred dsn authorization requirepass sshpass connstr")
	// longNouns may also be run together with what is before them, as in PGPASSWORD.
	longNouns = []string{"password", "passwd", "passphrase", "passcode", "secret", "token", "connectionstring", "connstring"}
	// keyKinds are the keys that open something, unlike those of maps, tables and buckets.
	keyKinds = setOf(`private priv secret api access account encryption signing master license licence auth client shared preshared
		app application admin session hmac jwt storage subscription webhook service integration routing write`)
	// falseFriends come before a noun that then means something else.
	falseFriends = setOf("proxy:pass fastcgi:pass uwsgi:pass grpc:pass creation:token idempotency:token page:token next:token max:token http:token")
	// variants may follow the noun: they say which secret it is, or how it is written.
	variants = setOf(`value string plain plaintext text raw b base hex pem openssh pkcs json data content hash hashed wo v
		old new current previous primary secondary prod production staging stage dev test admin root`)
	// aspects end the name of something that is said about a secret.
	aspects = setOf(`name names id ids identifier arn arns ref reference from path file dir url uri endpoint host hostname port region
		user username login email database type kind mode format version versions stage length size count ttl age days seconds time
		date timestamp expiry expiration expires at lifetime duration validity period policy algorithm encryption method source
		provider engine prefix suffix pattern regex header description label key status state scope role issuer audience
		namespace project bucket location fingerprint enabled required optional`)
)

// words splits a name in snake, kebab, camel or upper case, and drops its digits.
func words(name string) []string {
	var spaced strings.Builder
	letters := []rune(name)
	for i, letter := range letters {
		startsWord := i > 0 && unicode.IsUpper(letter) &&
			(unicode.IsLower(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1]))
		if startsWord {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(letter))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

func endsInNoun(words []string) bool {
	last := words[len(words)-1]
	if last != "pass" && last != "sshpass" && last != "requirepass" {
		last = strings.TrimSuffix(last, "s")
	}
	before := ""
	if len(words) > 1 {
		before = words[len(words)-2]
	}
	if kind, isKey := strings.CutSuffix(last, "key"); isKey {
		return keyKinds[kind] || kind == "" && keyKinds[before]
	}
	if falseFriends[before+":"+last] {
		return false
	}
	endsIn := func(noun string) bool { return strings.HasSuffix(last, noun) || before+last == noun }
	return nouns[last] || slices.ContainsFunc(longNouns, endsIn)
}

// meaning is what a name says about its value.
type meaning int

const (
	unrelated meaning = iota
	unclear           // token_github is a secret, and token_exchange is none
	holdsSecret
)

func meaningOf(name string) meaning {
	if Index(name) < 0 {
		return unrelated
	}
	all := words(name)
	onlyVariants := true
	for end := len(all); end > 0; end-- {
		switch found := endsInNoun(all[:end]); {
		case found && (onlyVariants || all[end] == "for"):
			return holdsSecret
		case found && !aspects[all[len(all)-1]]:
			return unclear
		}
		onlyVariants = onlyVariants && variants[all[end-1]]
	}
	return unrelated
}

var (
	// settings switch something about a secret on or off.
	settings = setOf("true false null none yes no on off always on_create required optional enabled disabled")
	// reference says where a secret is kept.
	reference = regexp.MustCompile(`^(?:arn:aws|projects/|alias/|/subscriptions/|@Microsoft\.KeyVault|https://[\w-]+\.vault\.azure\.net/|\$ANSIBLE_VAULT;)` +
		`|^(?:~|\.\.?)?/[a-z0-9_.-]+/[\w./-]*$|^\$\{.*\}$|\{\{.*\}\}`)
	oneWord = regexp.MustCompile(`^[^\s/:]{8,}$`)
)

// MayName reports whether any value of that name can be a secret.
func MayName(name string) bool { return meaningOf(name) != unrelated }

// Named reports whether a value of that name is a secret.
func Named(name, value string) bool { return meaningOf(name).covers(value) }

func (m meaning) covers(value string) bool {
	if m == unrelated || strings.TrimSpace(value) == "" || settings[strings.ToLower(value)] || reference.MatchString(value) {
		return false
	}
	if m == holdsSecret {
		return true
	}
	return oneWord.MatchString(value) && strings.ContainsFunc(value, unicode.IsDigit) && strings.ContainsFunc(value, unicode.IsLetter)
}
