package secrets

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// suspicion is how much a name says that its value is a secret.
type suspicion int

const (
	unsuspected suspicion = iota
	possible              // "key": if the value looks random
	likely                // "token": unless the value is short, a quantity, a plain word or a path
	certain               // "password": unless the value is a switch
)

var (
	wordOfName = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)

	// A name that ends in one of these says something about a secret, or about something else.
	attributes = strings.Fields("file path dir url uri name id ids env var hash sha commit digest checksum type length size count sock")
	// The words that, before "token", "key" or "pass", tell what kind it is.
	modelTokens   = strings.Fields("eos bos eot pad unk sep cls mask stop start end first last next per max min num special image video audio inter new input output prompt prefill decode gen generated total activation")
	secretKeys    = strings.Fields("api access secret private license signing encryption master auth client subscription deploy account")
	ordinaryKeys  = strings.Fields("cache public pub sort primary partition group step project config model run kernel op shape")
	passwordUsers = strings.Fields("db user admin root login mysql pg postgres redis mongo smtp mail ftp ssh docker registry proxy")
)

func suspicionOf(name string) (most suspicion) {
	if !mayHoldHint(name) {
		return unsuspected
	}
	words := wordOfName.FindAllString(name, -1)
	for i := range words {
		words[i] = strings.ToLower(words[i])
	}
	if len(words) == 0 || slices.Contains(attributes, words[len(words)-1]) {
		return unsuspected
	}
	before := ""
	for i, word := range words {
		level := suspicionOfWord(before, word, name == strings.ToUpper(name))
		if i < len(words)-1 {
			level-- // "token_budget", but also "HF_TOKEN_STAGING"
		}
		most, before = max(most, level), word
	}
	return most
}

func suspicionOfWord(before, word string, isVariable bool) suspicion {
	endsIn := func(ends ...string) bool {
		return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(word, end) })
	}
	isKey := word == "key" || word == "keys"
	isPass := word == "pass" || word == "pwd" || word == "pw"
	switch {
	case endsIn("password", "passwd", "passphrase", "apikey", "secretkey", "accesskey"), isPass && slices.Contains(passwordUsers, before):
		return certain
	case endsIn("token") && slices.Contains(modelTokens, before), isKey && slices.Contains(ordinaryKeys, before):
		return unsuspected
	case endsIn("token", "secret", "credential", "credentials", "creds", "authorization", "webhook"),
		isKey && slices.Contains(secretKeys, before), isPass && isVariable && before != "":
		return likely
	case isPass, isKey, slices.Contains([]string{"auth", "pat", "cookie", "secrets"}, word):
		return possible
	}
	return unsuspected
}

// IsName reports whether a name is one under which a secret is likely, whatever its value.
func IsName(name string) bool { return suspicionOf(name) >= likely }

const shortestToken = 8

var (
	// A switch, what has been masked, or a reference to a variable.
	placeholder = regexp.MustCompile(`^(?i:true|false|none|null|nil|yes|off|auto|unset|\*{3}.*|<.*>|\$\{.*|\$\(.*)$|^\$[A-Z_][A-Z\d_]*$`)
	plainWord   = regexp.MustCompile(`^[A-Za-z][a-z]{0,11}$`)
	longRun     = regexp.MustCompile(`[A-Za-z\d]{16,}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}`)
	camelCase   = regexp.MustCompile(`^[a-z]{0,20}([A-Z]{0,5}\d{0,4}[A-Z]{1,5}[a-z]{2,15})*[A-Z]{0,5}\d{0,4}$`)
	// What ParseFloat does not settle: a shape, a long fraction, and a time with its unit.
	quantity = regexp.MustCompile(`^\d+(x\d+)+$|^-?\d+\.\d+$|^\d{1,9}(\.\d+)?[nuµm]?s([/(]\w+)?$`)
	filePath = regexp.MustCompile(`^[.~]*(/[a-z_.-][a-z\d_.-]*){2,}$|^[\w./-]*/[\w-]+\.[a-z]{2,5}$`)
)

// holds reports whether what stands under a name is a secret.
func holds(name, value string) bool {
	level := suspicionOf(name)
	switch {
	case level == unsuspected, len(value) < 3, placeholder.MatchString(value):
		return false
	case level == possible:
		return looksRandom(value) && value[0] != '/'
	}
	return level == certain || len(value) >= shortestToken && !isPlain(value) && (!filePath.MatchString(value) || looksRandom(value))
}

// isPlain is true of a word and of a quantity.
func isPlain(value string) bool {
	_, err := strconv.ParseFloat(value, 64)
	return err == nil && len(value) < 20 || plainWord.MatchString(value) || quantity.MatchString(value)
}

func looksRandom(value string) bool {
	return slices.ContainsFunc(longRun.FindAllString(value, -1), func(run string) bool { return !isPlain(run) && !isReadable(run) })
}

// isReadable is true of words in camel case. Random letters seldom have as many vowels and as few capitals.
func isReadable(text string) bool {
	vowels, capitals := 0, 0
	for _, c := range text {
		if strings.ContainsRune("aeiouyAEIOU", c) {
			vowels++
		}
		if 'A' <= c && c <= 'Z' {
			capitals++
		}
	}
	return 4*vowels >= len(text) && 3*capitals <= len(text) && camelCase.MatchString(text)
}
