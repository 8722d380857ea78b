package secrets

import (
	"regexp"
	"strings"
)

// shape finds the secret at a place where one of its hints stands, in either case.
type shape struct {
	hints []string
	find  func(text string, at int) (span, bool)
}

// sameCommand passes over the arguments of a command, which may go on in the next line.
const sameCommand = `(?:[^\n|;&]|\\\n)*?`

var shapes = []shape{
	{strings.Fields("token key secret pass pwd _pw auth cred webhook cookie pat"), findNamed},
	{strings.Fields("token key secret pass cred authorization"), findNearName},
	{strings.Fields("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- sk_live_ rk_live_ xox nvapi- dckr_pat_ wandb_v1_ bkua_ aiza ya29."),
		startingWord(`(?:gh[pousr]_|github_pat_|gl(?:pat|rt)-|[sr]k_live_|xox[a-z]-|nvapi-|dckr_pat_|wandb_v1_|bkua_|AIza|ya29\.)[\w-]{20,}(?:\.[\w-]{2,}\.[\w-]{8,})?`, nil)},
	// Benchmarks start with these too, as hf_BertForMaskedLM does.
	{strings.Fields("hf_ sk- pypi- npm_ gsk_ xai-"), startingWord(`(?:hf_|sk-|pypi-|npm_|gsk_|xai-)[\w-]{20,}`, looksRandom)},
	{[]string{"akia", "asia"}, startingWord(`A[KS]IA[A-Z\d]{16}\b`, nil)},
	{[]string{"eyj"}, startingWord(`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}`, nil)},
	{[]string{"bearer "}, startingWord(`(?i)bearer +([\w.~+/=-]{8,})`, func(token string) bool { return !isPlain(token) && !isReadable(token) })},
	{[]string{"hooks.slack.com/", "api/webhooks/"}, startingWord(`(?:hooks\.slack\.com/\w+|api/webhooks)/([\w/-]{16,})`, nil)},
	{[]string{"-----begin"}, matching(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\s\w+/=]|\\[rn/])*(?:-----END [A-Z ]*-----)?`, nil)},
	{[]string{"://"}, findInAddress},
	{[]string{"://"}, matching(`://([\w-]{16,})@`, looksRandom)},
	// A signed address. Elsewhere, a signature is a kernel's.
	{[]string{"&sig", "?sig", "-signature="}, matching(`(?i).sig(?:nature)?=([\w%+/=-]{16,})`, nil)},
	// These commands take a secret under no name.
	{[]string{"curl "}, startingWord(`curl`+sameCommand+` (?:-u *|--user[ =])['"]?[\w.@-]*:([^\s'"\\]+)`, isGiven)},
	{[]string{"docker login", "podman login", "sshpass"}, startingWord(`(?:\w+ login`+sameCommand+`|sshpass) -p *['"]?([^\s'"\\]+)`, isGiven)},
	{[]string{"mysql"}, startingWord(`mysql\w*`+sameCommand+` -p['"]?([^\s'"\\]{6,})`, isGiven)},
	{[]string{"wandb login"}, startingWord(`wandb login(?: +--\S+)* +['"]?([\w-]{16,})`, looksRandom)},
}

var findPassword = matching(`://[^/\s:@"\\]*:([^/\s"\\]+)@`, isGiven)

// findInAddress leaves the tag of an image, as in docker://ubuntu:22.04@sha256:….
func findInAddress(text string, at int) (span, bool) {
	found, ok := findPassword(text, at)
	return found, ok && !strings.HasPrefix(text[found.to:], "@sha256:")
}

func isGiven(value string) bool { return !placeholder.MatchString(value) }

// longestShape bounds the work for one hint. It holds a private key.
const longestShape = 8 << 10

// matching takes the pattern's last group for the secret, or else all of it. accept may be nil.
func matching(pattern string, accept func(string) bool) func(string, int) (span, bool) {
	compiled := regexp.MustCompile("^(?:" + pattern + ")")
	return func(text string, at int) (span, bool) {
		match := compiled.FindStringSubmatchIndex(text[at:min(len(text), at+longestShape)])
		if match == nil {
			return span{}, false
		}
		found := span{at + match[len(match)-2], at + match[len(match)-1]}
		return found, accept == nil || accept(text[found.from:found.to])
	}
}

// A word may start after \n, %3D or a terminal's colour.
var escapeAtEnd = regexp.MustCompile(`(?:\\.|%[\dA-Fa-f]{2}|\[[\d;]*m)$`)

const longestEscape = 24

func startingWord(pattern string, accept func(string) bool) func(string, int) (span, bool) {
	find := matching(pattern, accept)
	return func(text string, at int) (span, bool) {
		if at > 0 && isAlphanumeric(text[at-1]) && !escapeAtEnd.MatchString(text[max(0, at-longestEscape):at]) {
			return span{}, false
		}
		return find(text, at)
	}
}

func isAlphanumeric(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }
func isOfName(c byte) bool       { return isAlphanumeric(c) || c == '_' || c == '-' }

// nameAt returns the name that has a hint at a place, and where it ends.
func nameAt(text string, at int) (name string, end int) {
	const longestName = 100
	from, to := at, at
	for from > max(0, at-longestName) && isOfName(text[from-1]) {
		from--
	}
	for to < min(len(text), at+longestName) && isOfName(text[to]) {
		to++
	}
	return text[from:to], to
}

// The groups are what parts the value from its name, and the value in double quotes, single ones or none.
var assigned = regexp.MustCompile(`^(\\?["']?(?: *[=:] *|, *| +))` +
	`(?:\\?"(?i:bearer |basic |token )?([^"\\\n]+)\\?"|'(?i:bearer |basic |token )?([^'"\\\n]+)'|(?i:bearer +|basic +|token +)?([^\s"'\\&;,()\[\]{}=:][^\s"'\\&;,)\]}]*))`)

// findNamed finds the value after a name: name=value, "name": "value", --name value, and '--name', 'value'.
func findNamed(text string, at int) (span, bool) {
	name, to := nameAt(text, at)
	isFlag := name[0] == '-'
	if rest := strings.TrimLeft(text[to:], `\"' `); rest == "" || !isFlag && rest[0] != '=' && rest[0] != ':' {
		return span{}, false
	}
	match := assigned.FindStringSubmatchIndex(text[to:min(len(text), to+longestShape)])
	for group := 2; match != nil && group <= 4; group++ {
		if match[2*group] < 0 {
			continue
		}
		found := span{to + match[2*group], to + match[2*group+1]}
		between, value, bare := text[to:to+match[3]], text[found.from:found.to], group == 4
		isNextFlag := value[0] == '-' && !strings.ContainsAny(between, "=:")
		// After a colon may come prose, or a number in JSON.
		isOrdinary := bare && strings.Contains(between, ":") && isPlain(value)
		return found, !isNextFlag && !isOrdinary && holds(name, value)
	}
	return span{}, false
}

var findAfterMarks = matching(`(?:\x1b\[[\d;]*m|\\["'t]|[^\w\n/<\\-]|\b(?i:is|value|b|str|SecretStr|ApiKey)\b)+(\w[\w+/=~-]{15,})`, looksRandom)

// findNearName finds a random value that only marks part from its name, whatever the
// syntax: Megatron's row of dots, a table's cells, environ['name'] = 'value', <name>value.
func findNearName(text string, at int) (span, bool) {
	name, to := nameAt(text, at)
	found, ok := findAfterMarks(text, to)
	return found, ok && IsName(name)
}

// trigram is the same in either case.
func trigram(text string, at int) int {
	return int(text[at]&31)<<10 | int(text[at+1]&31)<<5 | int(text[at+2]&31)
}

type hint struct {
	text string
	find func(string, int) (span, bool)
}

// hinted passes over ordinary text at a look-up for each byte.
var (
	hinted [1 << 15]bool
	hints  = map[int][]hint{}
)

func init() {
	for _, s := range shapes {
		for _, text := range s.hints {
			start := trigram(text, 0)
			hinted[start], hints[start] = true, append(hints[start], hint{text, s.find})
		}
	}
}

func mayHoldHint(text string) bool {
	for at := 0; at+3 <= len(text); at++ {
		if hinted[trigram(text, at)] {
			return true
		}
	}
	return false
}

func findShapes(text string) (spans []span) {
	for at := 0; at+3 <= len(text); at++ {
		if !hinted[trigram(text, at)] {
			continue
		}
		for _, h := range hints[trigram(text, at)] {
			if !strings.EqualFold(text[at:min(len(text), at+len(h.text))], h.text) {
				continue
			}
			if found, ok := h.find(text, at); ok {
				spans = append(spans, found)
			}
		}
	}
	return spans
}
