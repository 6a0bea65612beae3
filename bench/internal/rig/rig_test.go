package rig

import (
	"bytes"
	"os"
	"runtime"
	"testing"
	"time"
)

func TestPercentileTakesTheNearestRank(t *testing.T) {
	for percent, want := range map[float64]int{0: 1, 50: 2, 51: 3, 100: 4} {
		if got := Percentile([]int{4, 1, 3, 2}, percent); got != want {
			t.Errorf("p%v: got %d, want %d", percent, got, want)
		}
	}
}

func TestACommandsPeakLeavesOutTheBenchmarksOwnMemory(t *testing.T) {
	ballast := bytes.Repeat([]byte{1}, 100<<20)
	user, err := (&Rig{Dir: t.TempDir()}).NewUser()
	if err != nil {
		t.Fatal(err)
	}
	command := Command{Program: "sh", Args: []string{"-c", "cat; exit 3"}, Stdin: "said"}
	if _, err := user.Exec(t.Context(), command); err == nil {
		t.Error("an unexpected exit code was no error")
	}
	command.Exits = []int{3}
	result, err := user.Exec(t.Context(), command)
	if err != nil || string(result.Stdout) != "said" || result.Peak == 0 || result.Peak > int64(len(ballast))/2 {
		t.Errorf("got %+v, %v", result, err)
	}
	if own, err := UsageOf(os.Getpid(), time.Now()); err != nil || own.Peak < int64(len(ballast)) {
		t.Errorf("own usage: got %+v, %v", own, err)
	}
	runtime.KeepAlive(ballast)
}
