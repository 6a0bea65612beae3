package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"fleet/bench/internal/rig"
	"fleet/internal/llm/llmtest"
)

// countWrites counts the system calls that put a review on disk. Reviews go one at a time, so that
// none can share a write with another.
func countWrites(ctx context.Context, r *rig.Rig) error {
	table := rig.NewTable("Synced writes of a review by three factions", "The model takes", "Reviews", "Writes a review", "By stream")
	for _, load := range []struct {
		model   time.Duration
		reviews int
	}{{200 * time.Millisecond, 40}, {2 * time.Second, 5}} {
		byStream, err := syncedWrites(ctx, r, load.model, load.reviews)
		if err != nil {
			return err
		}
		var shares []string
		total := 0.0
		for _, stream := range slices.Sorted(maps.Keys(byStream)) {
			each := float64(byStream[stream]) / float64(load.reviews)
			total, shares = total+each, append(shares, fmt.Sprintf("%s %.1f", stream, each))
		}
		table.Row(load.model, load.reviews, total, strings.Join(shares, ", "))
	}
	table.Print()
	return nil
}

func syncedWrites(ctx context.Context, r *rig.Rig, latency time.Duration, reviews int) (map[string]int, error) {
	model := llmtest.New(func(llmtest.Call) llmtest.Answer { return llmtest.Answer{Text: rig.Clean, Duration: latency} })
	defer model.Close()
	user, err := operator(r, model, factions)
	if err != nil {
		return nil, err
	}
	s, err := openSite(ctx, user)
	if err != nil {
		return nil, err
	}
	defer s.close()
	review := func(count int) (err error) {
		for i := 0; i < count && err == nil; i++ {
			_, err = s.run(ctx, 1, 1)
			// A review's last writes follow its result.
			time.Sleep(300 * time.Millisecond)
		}
		return err
	}
	if err := review(1); err != nil {
		return nil, err
	}
	calls, err := traceWrites(ctx, s.PID(), filepath.Join(r.Dir, "trace"), func() error { return review(reviews) })
	if err != nil {
		return nil, err
	}
	return countSyncs(calls), checkCalls(len(model.Calls()), 1+reviews)
}

// traceWrites returns what strace saw of a process while the work ran.
func traceWrites(ctx context.Context, pid int, file string, work func() error) (string, error) {
	strace := exec.CommandContext(ctx, "strace", "-f", "-y", "-s", "0", "-e", "trace=fsync,fdatasync,openat", "-o", file, "-p", strconv.Itoa(pid))
	messages, err := strace.StderrPipe()
	if err == nil {
		err = strace.Start()
	}
	if err != nil {
		return "", err
	}
	if first, _ := bufio.NewReader(messages).ReadString('\n'); strings.Contains(first, "attached") {
		err = work()
	} else {
		err = errors.New(first)
	}
	_ = strace.Process.Signal(os.Interrupt)
	_ = strace.Wait() // It ends by the signal.
	calls, readErr := os.ReadFile(file)
	return string(calls), errors.Join(err, readErr)
}

var (
	syncCall  = regexp.MustCompile(`(?m)^\d+ +f(?:data)?sync\(\d+<([^>]*)>|openat\([^"]*"([^"]*)", [^\n]*O_D?SYNC`)
	streamDir = regexp.MustCompile(`/streams/(?:KV_fleet_|FLEET_)(\w+)`)
)

// countSyncs counts each fsync, and each file that is opened for synced writes.
func countSyncs(calls string) map[string]int {
	byStream := map[string]int{}
	for _, call := range syncCall.FindAllStringSubmatch(calls, -1) {
		stream := "other"
		if dir := streamDir.FindStringSubmatch(call[1] + call[2]); dir != nil {
			stream = strings.ToLower(dir[1])
		}
		byStream[stream]++
	}
	return byStream
}
