package load

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	probeTimeout = 10 * time.Second
	modelsPath   = "/v1/models"
)

// get reads a reply as JSON, unless into is nil.
func (c *Client) get(ctx context.Context, path string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	response, err := c.do(ctx, http.MethodGet, path, nil)
	if err == nil {
		defer response.Body.Close()
		if into != nil {
			err = json.NewDecoder(io.LimitReader(response.Body, longestEvent)).Decode(into)
		}
	}
	if err != nil {
		return fmt.Errorf("GET %s: %w", path, err)
	}
	return nil
}

// Ready returns nil if path answers 200. With no path it asks for /health and,
// where the server has no such page, for the list of models.
func (c *Client) Ready(ctx context.Context, path string) error {
	if path != "" {
		return c.get(ctx, path, nil)
	}
	err := c.get(ctx, "/health", nil)
	if status := statusOf(err); status >= 300 && status < 500 {
		return c.get(ctx, modelsPath, nil)
	}
	return err
}

// Denied reports whether err is a refusal of the key, which waiting does not mend.
func Denied(err error) bool {
	return statusOf(err) == http.StatusUnauthorized || statusOf(err) == http.StatusForbidden
}

// Model returns the first model that the server lists.
func (c *Client) Model(ctx context.Context) (string, error) {
	var list struct{ Data []struct{ ID string } }
	if err := c.get(ctx, modelsPath, &list); err != nil {
		return "", err
	}
	if len(list.Data) == 0 {
		return "", errors.New("the server lists no models")
	}
	return list.Data[0].ID, nil
}

// Version returns the server's version, where it tells it as vLLM or llama.cpp do.
func (c *Client) Version(ctx context.Context) string {
	for _, place := range [][2]string{{"/version", "version"}, {"/props", "build_info"}} {
		var reply map[string]any
		if c.get(ctx, place[0], &reply) == nil {
			if version, ok := reply[place[1]].(string); ok {
				return c.excerpt([]byte(version))
			}
		}
	}
	return ""
}
