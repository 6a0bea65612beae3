package merger

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
)

func TestEventsThatComeDuringAWriteShareTheNextAndItsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := batches{writing: map[string]*batch{}, gathering: map[string]*batch{}}
		outcomes, full := make(chan error), errors.New("the disk is full")
		var sizes []int
		var senders sync.WaitGroup
		heard := make([]error, 5)
		for i := range heard {
			senders.Go(func() {
				heard[i] = b.add("r", nil, func(events []jobEvent) error {
					sizes = append(sizes, len(events))
					return <-outcomes
				})
			})
			synctest.Wait()
		}
		outcomes <- nil
		outcomes <- full
		senders.Wait()
		if !slices.Equal(sizes, []int{1, 4}) || !slices.Equal(heard, []error{nil, full, full, full, full}) || len(b.writing)+len(b.gathering) > 0 {
			t.Errorf("writes of %v events, answers %v", sizes, heard)
		}
	})
}
