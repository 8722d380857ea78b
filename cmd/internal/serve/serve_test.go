package serve

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestMetricsWaitForTheFirstFetch(t *testing.T) {
	fetched := make(chan struct{})
	status := func(patience time.Duration) int {
		answer := httptest.NewRecorder()
		onceFetched(fetched, patience, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))(answer, nil)
		return answer.Code
	}
	before := status(0)
	close(fetched)
	if after := status(time.Hour); before != http.StatusServiceUnavailable || after != http.StatusOK {
		t.Errorf("it answered %d, and then %d", before, after)
	}
}
