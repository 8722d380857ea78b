package api

import (
	"iter"

	"github.com/google/go-github/v60/github"
)

// Each yields the items of a paged list, and fetches no more pages than are read.
// It ends with the first error.
func Each[T any](list func(github.ListOptions) ([]T, *github.Response, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page := (github.ListOptions{PerPage: 100}); ; {
			items, response, err := list(page)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if response.NextPage <= page.Page {
				return
			}
			page.Page = response.NextPage
		}
	}
}

// All returns the whole of a paged list.
func All[T any](list func(github.ListOptions) ([]T, *github.Response, error)) (all []T, err error) {
	for item, err := range Each(list) {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}
