package load

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"time"
)

// Shape is what all the requests of a level have in common.
type Shape struct {
	Model        string
	Chat         bool
	TokenIDs     bool // the prompt is numbers, for a server without a tokenizer
	InputTokens  int
	OutputTokens int
	AllowEOS     bool                       // the model may stop before OutputTokens
	Extra        map[string]json.RawMessage // fields to add, replace or, if null, leave out
	StallTimeout time.Duration
}

// words are so common that the usual tokenizers have one token for each.
var words = strings.Fields(`time year people way day man thing woman life child world school state family student group
	country problem hand part place case week company system program question work night point home water room mother area
	money story fact month lot right study book eye job word business issue side kind head house service friend father
	power hour game line end member law car city name team minute idea body back parent face level office door health
	person art war history party result change morning reason research girl moment air teacher force foot age policy
	music market sense plan college interest death course field road table paper space ground form event matter center
	site project star need court oil cost figure street image phone data picture piece land product doctor wall news`)

// Every vocabulary has these ids, and few keep special tokens among them.
const firstTokenID, tokenIDs = 300, 700

// prompt is random from its first token, and has no seed: a server that has
// been measured before must not find it in its prefix cache either.
func (s Shape) prompt() any {
	if s.TokenIDs {
		ids := make([]int, s.InputTokens)
		for i := range ids {
			ids[i] = firstTokenID + rand.IntN(tokenIDs)
		}
		return ids
	}
	chosen := make([]string, s.InputTokens)
	for i := range chosen {
		chosen[i] = words[rand.IntN(len(words))]
	}
	return strings.Join(chosen, " ")
}

func (s Shape) request() (path string, body []byte, err error) {
	fields := map[string]any{"model": s.Model, "temperature": 0, "stream": true, "stream_options": map[string]bool{"include_usage": true}}
	if s.Chat {
		path = "/v1/chat/completions"
		fields["messages"] = []map[string]any{{"role": "user", "content": s.prompt()}}
		fields["max_completion_tokens"] = s.OutputTokens
	} else {
		path = "/v1/completions"
		fields["prompt"], fields["max_tokens"] = s.prompt(), s.OutputTokens
	}
	if !s.AllowEOS {
		// Not every server that has this extension knows chat's newer name for the limit.
		fields["ignore_eos"], fields["max_tokens"] = true, s.OutputTokens
	}
	for name, value := range s.Extra {
		fields[name] = value
		if string(value) == "null" {
			delete(fields, name)
		}
	}
	body, err = json.Marshal(fields)
	return path, body, err
}
