package secrets_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatehouse/internal/secrets"
	"gatehouse/warehouse/result"
)

const (
	random = "Zq7wX2rT9mKp4LvB8nYc3HdJ6sGf1AeU5o"
	commit = "3f2a1c9d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a39"
)

func TestSecretsAreMaskedByNameAndShape(t *testing.T) {
	// § stands for the secret, and ‹ and › enclose other parts of it.
	for _, template := range []string{
		`fetch --token § --max-tokens 5`, `fetch --api-key=§ x`, `HF_TOKEN=§ python a.py`, `{"accessToken": "§", "n": 1}`, `['--password', '§']`,
		`curl -H "Authorization: Bearer §" x`, `curl -H 'X-Api-Key: §'`, `-H \"Authorization: Basic §\"`, `{\"client_secret\":\"§\"}`, `sent Bearer §`,
		`https://bot:§@example.invalid/a`, `https://§@example.invalid/a`, `https://example.invalid/?a=1&sig=§&b=2`, `curl -u me:§ x`,
		`WANDB_KEY=§`, `HF_TOKEN_STAGING: §`, `PGPASSWORD='§' psql`, `Namespace(hf_token='§', seed=0)`,
		`401 for ‹hf_›§`, `‹ghp_›§ expired`, `a\n‹sk-proj-›§`, `‹glpat-›§`, `‹eyJhbGciOiJI.eyJzdWIiOiIx.›§`, `https://hooks.slack.com/services/‹T0/B0/›§`,
		"\x1b[31m‹hf_›§\x1b[0m", "\x1b[1mtoken\x1b[0m=§", `next%3D‹hf_›§`, `  wandb_api_key .......... §`, "--api-key\t§", `| api_key | § |`, `<token>§</token>`,
		`environ['HF_TOKEN'] = '§'`, `api_key=['§']`, `{"name":"HF_TOKEN","value":"§"}`, `login me password §`, `Authorization: ApiKey §`, `DB_PW=§`, `MY_CREDS=§`, `SECRETKEY=§`,
		`wandb login --relogin §`, `docker login -u me -p § nvcr.io`, `sshpass -p § ssh -p 22 h`, `mysql -uroot -p§`, "curl -s \\\n -ume:§", `?a=1&X-Amz-Signature=§`,
		"‹-----BEGIN RSA PRIVATE KEY-----\n›§‹\n-----END RSA PRIVATE KEY-----›!",
	} {
		text := strings.NewReplacer("§", random, "‹", "", "›", "").Replace(template)
		want := regexp.MustCompile(`(‹[^›]*›)?§(‹[^›]*›)?`).ReplaceAllString(template, "***")
		if got := secrets.Mask(text); got != want || secrets.Mask(got) != got {
			t.Errorf("%s\nbecame %s\n  want %s", text, got, want)
		}
	}
	if got := secrets.Mask("mysql --password=hunter2 -e x"); got != "mysql --password=*** -e x" {
		t.Error(got)
	}
}

func TestOrdinaryDataStays(t *testing.T) {
	secrets.Learn("USE_TOKEN=true", "HAS_SECRET=1", "TOKENIZER=meta-llama/Llama-3.1-8B", "MONKEY=capuchin-monkey", "CACHE_KEY=linux-"+commit, "BUILD_KEY="+commit,
		"GITHUB_SHA="+commit, "POSTGRES_PASSWORD=postgres", "TOKEN_FILE=run/token.txt", "BUILDKITE_STEP_KEY=bench-h100", "PWD=/w/"+random)
	for _, text := range []string{
		"serve --max_tokens 4096 --max-num-batched-tokens=8192 --tokenizer meta-llama/Llama-3.1-8B", "key_length=1024 key=128x128x64x32x16x8 sort_key=time_per_step",
		"at " + commit + " with cache_key=" + commit, "true of 1 capuchin-monkey on bench-h100", "postgres/insert", "run/token.txt", "/w/" + random,
		"eos_token=<|endoftext|> pad_token='[PAD_0001]' token_budget=12345678", "time_to_first_token: 0.123456789", "ms per token: 12.3456789",
		"hf_DistilBertForQuestionAnswering hf_T5_large_generate_with_cache hf_MT5ForConditionalGeneration", "task-0123456789abcdef0123456789",
		"pass=backward forward_pass=flash_attention_v2", "--token $HF_TOKEN --password ${DB_PASS} --use-auth-token --batch-size=12345",
		"Invalid password: please try again", `{"password": 123456, "key": "aten::scaled_dot_product"}`, "at::Key::operator()", "docker run -u 1000:1000 x",
		"ssh://git@example.invalid:22/a@b", "unexpected token: identifier", "tokens=123456789012 path=/a/" + random, "bearer authentication",
		"decode_token=16384x4096 time/token: 12.345ms/it BenchmarkPassword: 12345ns/op token=0.012345678901234567890", "--token data/train.bin --hf-token /run/secrets/hf",
		"signature=sm90_xmma_gemm_bf16bf16_tilesize128x128x64 model_key=Qwen2ForCausalLM72B", "docker://ubuntu:22.04@sha256:" + commit, "python -u train.py:main_fn",
		"[BenchmarkToken](https://example.invalid/commit/" + commit + ")", "token at " + commit, "mysqld -port 3306", `"token\n` + random + `"`,
	} {
		if got := secrets.Mask(text); got != text {
			t.Errorf("%s\nbecame %s", text, got)
		}
	}
	if got := secrets.MaskOutput("login as postgres"); got != "login as ***" {
		t.Error("a plain password stays in output:", got)
	}
}

func TestWhatIsLearntIsMaskedAnywhere(t *testing.T) {
	secrets.Learn("DB_PASS=open sesame/1", "DATABASE_URL=postgres://u:pw-in-url@db/x", "bench --token from-a-flag", "DEPLOY_KEY=first\nB"+random+"\nlast")
	err := secrets.MaskError(fmt.Errorf("open sesame/1, open+sesame%%2F1, b3BlbiBzZXNhbWUvMQ, pw-in-url, from-a-flag, B%s: %w", random, fs.ErrExist))
	if want := "***, ***, ***, ***, ***, ***: file already exists"; err.Error() != want || !errors.Is(err, fs.ErrExist) {
		t.Error(err)
	}
}

func TestTokensWithDashesAreFoundByTheirPrefix(t *testing.T) {
	if got := secrets.Mask("glpat-Zq7wX2r-T9mKp_4LvB8n AIzaZq7wX2rT9m-Kp4LvB8nYc_3HdJ6sGf1AeU5"); got != "*** ***" {
		t.Error(got)
	}
}

func TestAKnownValueIsFoundCutOrEncoded(t *testing.T) {
	const value = "p4LvB8nYc3HdJ6sGf1AeU5oZq7wX2rT9"
	secrets.Learn("CUT_TOKEN="+value, "PLAIN_TOKEN=swordfish")
	if got := secrets.MaskOutput(fmt.Sprintf("%.30q is no swordfish", value)); got != `"***" is no ***` {
		t.Error(got)
	}
	for _, user := range []string{"me:", "you:", "them:"} {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(user + value))
		if got := secrets.Mask(encoded); len(got) > len("dGhlbTpw***") {
			t.Errorf("%s became %s", encoded, got)
		}
	}
}

func TestAMessageLosesTheSecretOfItsParameter(t *testing.T) {
	run := result.Run{Results: []result.Result{{Series: result.Series{Params: result.Params{"password": "only-here-1"}}, Message: "refused only-here-1"}}}
	if secrets.MaskRun(&run, nil); run.Results[0].Message != "refused ***" {
		t.Error(run.Results[0].Message)
	}
}

func TestTelemetryAndCurvesAreMasked(t *testing.T) {
	const token = "hf_" + random
	run := result.Run{Telemetry: []result.Reading{{Source: token}}, Conditions: []result.Condition{{Source: token}}, Devices: []result.Device{{Host: token}},
		Results: []result.Result{{Curve: result.Curve{Axis: token}}}}
	if secrets.MaskRun(&run, nil); strings.Contains(fmt.Sprint(run), random) {
		t.Error(run)
	}
}

func TestAStreamIsMaskedWhereverItIsCut(t *testing.T) {
	const text = "one\rhf_" + random + " two\n-----BEGIN PRIVATE KEY-----\nMIIE\nvQIB\n-----END PRIVATE KEY-----\n--token " + random
	for cut := range len(text) {
		var out strings.Builder
		w := secrets.NewWriter(&out, secrets.MaskOutput)
		fmt.Fprint(w, text[:cut])
		fmt.Fprint(w, text[cut:])
		if err := w.Flush(); err != nil || out.String() != "one\r*** two\n***\n--token ***" {
			t.Fatalf("cut at %d: %q, %v", cut, &out, err)
		}
	}
}

func runWith(first, second string) result.Run {
	run := result.Run{Environment: map[string]string{"HF_TOKEN": first, "USE_TOKEN": "1"}}
	for _, token := range []string{first, second} {
		for _, metric := range []string{"time", "memory"} {
			run.Results = append(run.Results, result.Result{Series: result.Series{Benchmark: "get", Params: result.Params{"api_key": token, "n": "1"}, Metric: metric}, Message: "for " + first})
		}
	}
	return run
}

func TestSeriesStayApartAndOutlastARotation(t *testing.T) {
	before, after := runWith("old-value-1", "old-value-2"), runWith("new-value-9", "new-value-3")
	shared := before.Results[0].Params
	secrets.MaskRun(&before, nil)
	secrets.MaskRun(&after, &before)
	secrets.MaskRun(&after, nil)
	if diff := cmp.Diff(before, after); diff != "" || shared["api_key"] != "old-value-1" {
		t.Error(diff, shared)
	}
	got := fmt.Sprint(after.Environment, after.Results[1].Series, after.Results[2].Series, after.Results[3].Series, after.Results[0].Message)
	if want := "map[HF_TOKEN:*** USE_TOKEN:1] get api_key=*** n=1 memory get api_key=***2 n=1 time get api_key=***2 n=1 memoryfor ***"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEveryTextOfAValueIsMasked(t *testing.T) {
	type inner struct{ Texts []string }
	v := struct {
		In     *inner
		Params result.Params
		Commit string
	}{&inner{[]string{"hf_" + random}}, result.Params{"password": "hunter2"}, commit}
	secrets.MaskAll(&v)
	if got, _ := json.Marshal(v); string(got) != `{"In":{"Texts":["***"]},"Params":{"password":"***"},"Commit":"`+commit+`"}` {
		t.Errorf("%s", got)
	}
}
