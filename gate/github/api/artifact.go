package api

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/go-github/v60/github"
)

const (
	maxArtifactBytes = 64 << 20 // both packed, and of the one file that is unpacked
	downloadTimeout  = 2 * time.Minute
)

// ArtifactFile returns one file of an artifact. The archive may be a stranger's,
// so it stays in memory, where its paths mean nothing.
func ArtifactFile(ctx context.Context, client *github.Client, owner, repo string, id int64, name string) ([]byte, error) {
	address, response, err := client.Actions.DownloadArtifact(ctx, owner, repo, id, 0)
	if err != nil && response != nil {
		return nil, &github.ErrorResponse{Response: response.Response, Message: "the artifact cannot be downloaded"}
	} else if err != nil {
		return nil, err
	}
	packed, err := download(ctx, address.String())
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return nil, errors.New("the artifact is not a zip archive")
	}
	file, err := archive.Open(name)
	if err != nil {
		return nil, fmt.Errorf("the job left no %s", name)
	}
	defer file.Close()
	content, err := readLimited(file)
	if err != nil {
		return nil, errors.New(name + ": " + err.Error()) // a damaged archive is not worth another try
	}
	return content, nil
}

// download sends no token: the address is another host's, and is signed. For
// that reason too, errors leave it out.
func download(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("the artifact has no valid address")
	}
	response, err := (&http.Client{Timeout: downloadTimeout}).Do(request)
	if err != nil {
		return nil, fmt.Errorf("download the artifact: %w", errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		response.Request = &http.Request{Method: http.MethodGet, URL: &url.URL{Host: request.URL.Host}}
		return nil, &github.ErrorResponse{Response: response, Message: "the artifact cannot be downloaded"}
	}
	return readLimited(response.Body)
}

func readLimited(r io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxArtifactBytes+1))
	if len(content) > maxArtifactBytes {
		return nil, fmt.Errorf("it is larger than the limit of %s", humanize.IBytes(maxArtifactBytes))
	}
	return content, err
}
