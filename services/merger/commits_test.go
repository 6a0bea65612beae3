package merger

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// send adds five events, a gap apart, and returns the size of each write and what each sender heard.
func send(t *testing.T, gap time.Duration, write func(*group) error) (sizes []int, heard []error) {
	synctest.Test(t, func(t *testing.T) {
		c := commits{queues: map[string]*queue{}}
		var senders sync.WaitGroup
		heard = make([]error, 5)
		for i := range heard {
			senders.Go(func() {
				heard[i] = c.add("r", nil, func(g *group) error {
					defer func() { sizes = append(sizes, len(g.members)) }()
					return write(g)
				})
			})
			<-time.After(gap)
		}
		senders.Wait()
		if synctest.Wait(); len(c.queues) > 0 {
			t.Error("the queue was left behind")
		}
	})
	return sizes, heard
}

func TestEventsThatComeDuringAWriteShareTheNextAndItsError(t *testing.T) {
	full := errors.New("the disk is full")
	sizes, heard := send(t, time.Millisecond, func(g *group) error {
		if <-time.After(time.Second); len(g.members) > 1 {
			return full
		}
		return nil
	})
	if !slices.Equal(sizes, []int{1, 4}) || !slices.Equal(heard, []error{nil, full, full, full, full}) {
		t.Errorf("writes of %v events, answers %v", sizes, heard)
	}
}

func TestAGroupWaitsForMoreOnlyUntilItsDeadline(t *testing.T) {
	sizes, _ := send(t, commitDelay*2/5, func(g *group) (err error) {
		for !g.closed {
			err = g.awaitMore()
		}
		return err
	})
	if !slices.Equal(sizes, []int{3, 2}) {
		t.Errorf("writes of %v events", sizes)
	}
}
