package project

import (
	"errors"
	"slices"
	"testing"

	"gatehouse/warehouse/result"
)

func TestSecretsAreMasked(t *testing.T) {
	t.Setenv("HF_TOKEN", "hf_0123456789")
	t.Setenv("USE_TOKEN", "true")
	t.Setenv("MONKEY", "capuchin-monkey")
	for text, want := range map[string]string{
		"401 for hf_0123456789":             "401 for ***",
		"true of a capuchin-monkey":         "true of a capuchin-monkey",
		"https://bot:pw@example.invalid/ab": "https://bot:***@example.invalid/ab",
	} {
		run := result.Run{Results: []result.Result{{Message: text}}, Environment: map[string]string{"command": text}}
		if err := MaskSecrets(&run, errors.New(text)); err.Error() != want || run.Results[0].Message != want || run.Environment["command"] != want {
			t.Errorf("%s became %v and %+v", text, err, run)
		}
	}
}

func TestAForksOwnSettingsNameNoStoreAndGetNoKeys(t *testing.T) {
	for _, untrusted := range []bool{false, true} {
		s := Settings{untrusted: untrusted}
		s.File.Store, s.File.ShareCredentials = "s3://theirs/x", true
		if address := s.StoreAddress(""); (address == "") != untrusted {
			t.Errorf("untrusted %t: the store is %q", untrusted, address)
		}
		if withheld := s.Withheld(s.StoreAddress("s3://ours/x")); slices.Contains(withheld, "AWS_SECRET_ACCESS_KEY") != untrusted {
			t.Errorf("untrusted %t: it withholds %v", untrusted, withheld)
		}
	}
}
