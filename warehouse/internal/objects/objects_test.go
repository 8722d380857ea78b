package objects

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAMetadataServiceIsAskedOnlyOnRequest(t *testing.T) {
	for set, want := range map[string]bool{"": false, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=/x": false, instanceRole + "=false": false,
		instanceRole + "=true": true, "AWS_WEB_IDENTITY_TOKEN_FILE=token": true} {
		name, value, _ := strings.Cut(set, "=")
		if got := assumesRole(func(asked string) string { return map[string]string{name: value}[asked] }); got != want {
			t.Errorf("%s: got %t", set, got)
		}
	}
}

func TestMistakenAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"https://host/bucket":            "write s3://BUCKET/PREFIX",
		"s3://":                          "not a bucket's name",
		"s3://host:9000/bucket":          "?endpoint=",
		"s3://key:hunter2@bucket":        "takes no password",
		"s3://bucket?endpont=x":          "takes endpoint and region",
		"s3://bucket?endpoint=host:9000": "like https://HOST:PORT",
	} {
		if _, err := Open(address); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestTheProfileNamesTheServerAndTheServerTellsTheTime(t *testing.T) {
	then := time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if signature := r.Header.Get("Authorization"); !strings.Contains(signature, "Credential=key/") || !strings.Contains(signature, "/eu-north-1/") {
			t.Errorf("signed as %s", signature)
		}
		w.Header().Set("Date", then.Format(http.TimeFormat))
		_, _ = w.Write([]byte("<ListBucketResult></ListBucketResult>"))
	}))
	defer server.Close()
	config := filepath.Join(t.TempDir(), "config")
	profile := "[profile ci]\nregion = eu-north-1\nendpoint_url = " + server.URL + "\naws_access_key_id = key\naws_secret_access_key = secret\n"
	if err := os.WriteFile(config, []byte(profile), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || name == instanceRole {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("AWS_CONFIG_FILE", config)
	t.Setenv("AWS_PROFILE", "ci")
	b, err := openBucket("s3://bucket")
	if err != nil || b.client.EndpointURL().String() != server.URL {
		t.Fatal(b, err)
	}
	if now, err := b.Now(t.Context()); err != nil || now.Sub(then).Abs() > time.Hour {
		t.Errorf("got %v, %v", now, err)
	}
}
