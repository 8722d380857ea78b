package jobs

import (
	"os"
	"regexp"
	"strings"

	"gatehouse/warehouse/result"
)

// Shorter values, such as "true", are settings and not secrets.
const shortestSecret = 8

var (
	secretName    = regexp.MustCompile(`(?i)TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL|(^|_)KEY($|_)|APIKEY`)
	passwordInURL = regexp.MustCompile(`(://[^/\s:@]*:)[^/\s@]+@`)
)

// withoutSecrets masks what a suite's output may have echoed. GitHub masks its
// own log, but not comments, reports or the warehouse.
func withoutSecrets(text string) string {
	if text == "" {
		return text
	}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); len(value) >= shortestSecret && secretName.MatchString(name) {
			text = strings.ReplaceAll(text, value, "***")
		}
	}
	return passwordInURL.ReplaceAllString(text, "$1***@")
}

type maskedError struct{ error }

func (e maskedError) Error() string { return withoutSecrets(e.error.Error()) }
func (e maskedError) Unwrap() error { return e.error }

func maskSecrets(run *result.Run, err error) error {
	for i := range run.Results {
		run.Results[i].Message = withoutSecrets(run.Results[i].Message)
	}
	for name, value := range run.Environment {
		run.Environment[name] = withoutSecrets(value)
	}
	if err == nil {
		return nil
	}
	return maskedError{err}
}
