// Package api calls GitHub with the retries that it asks for, and explains
// its refusals.
package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"
)

const (
	maxTries = 4
	// maxWaiting bounds all the waits of one Client, which hold up a GPU runner.
	maxWaiting = 3 * time.Minute
	// GitHub itself gives up on a request after 10 seconds.
	requestTimeout = 15 * time.Second
)

// Client is not safe for concurrent use.
type Client struct {
	// Sleep waits between tries.
	Sleep func(context.Context, time.Duration) error

	base   *url.URL
	token  string
	logf   func(format string, args ...any)
	waited time.Duration
}

// New returns a client for the API at apiURL, or at github.com if that is empty.
func New(apiURL, token string, logf func(format string, args ...any)) (*Client, error) {
	base, err := url.Parse(strings.TrimSuffix(cmp.Or(apiURL, "https://api.github.com"), "/") + "/")
	if err != nil || base.Host == "" || base.Scheme != "https" && base.Scheme != "http" {
		return nil, fmt.Errorf("the API URL %q is not an http or https address, such as https://HOST/api/v3", apiURL)
	}
	return &Client{Sleep: sleep, base: base, token: token, logf: logf}, nil
}

// Do runs call, and runs all of it again after a fault that may pass. A request
// that failed may still have taken effect, so call must be safe to repeat.
func (c *Client) Do(ctx context.Context, call func(*github.Client) error) error {
	for try := 1; ; try++ {
		err := call(c.connect())
		wait, passing := retryAfter(err, try)
		switch {
		case !passing || ctx.Err() != nil:
			return err
		case try == maxTries:
			return fmt.Errorf("gave up after %d tries: %w", try, err)
		case wait > maxWaiting-c.waited:
			return fmt.Errorf("gave up rather than wait %s for GitHub: %w", wait, err)
		}
		c.logf("trying again in %s: %v", wait, err)
		c.waited += wait
		if err := c.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// connect makes a new client for each try, because go-github remembers a rate
// limit and then fails by the local clock without asking.
func (c *Client) connect() *github.Client {
	client := github.NewClient(&http.Client{Timeout: requestTimeout, CheckRedirect: checkRedirect}).WithAuthToken(c.token)
	client.BaseURL, client.UserAgent = c.base, "gatehouse"
	return client
}

// checkRedirect follows a renamed repository, but go-github would send the
// token to any host, and a write that became a GET would seem to succeed.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > 3 || next.URL.Host != first.URL.Host || next.URL.Scheme != first.URL.Scheme || next.Method != first.Method {
		return errors.New("not following this redirect: check the API URL and the repository's name")
	}
	return nil
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
