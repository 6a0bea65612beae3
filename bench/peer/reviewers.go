package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"fleet/bench/internal/published"
	"fleet/bench/internal/rig"
	"fleet/internal/llm/llmtest"
	"fleet/schemas"
)

const (
	peerPackage, peerVersion = "@alibaba-group/ocr-linux-x64", "1.12.9"
	// gitVersion is for both reviewers. The peer needs 2.41 or later.
	gitVersion = "2.54.0"
)

type bench struct {
	*rig.Rig
	peerBinary string
	// path holds git and no analyzer.
	path string
}

func newBench(ctx context.Context, r *rig.Rig) (*bench, error) {
	peer, err := published.Package{Ecosystem: "npm", Name: peerPackage}.Dir(ctx, peerVersion)
	if err != nil {
		return nil, err
	}
	git, err := rig.Cache("git", gitVersion)
	if err != nil {
		return nil, err
	}
	err = published.Once(git, func() error {
		_, err := rig.Tool(ctx, "", "micromamba", "create", "--yes", "--prefix", filepath.Join(git, "env"), "--channel", "conda-forge", "git="+gitVersion)
		return err
	})
	return &bench{Rig: r, peerBinary: filepath.Join(peer, "bin", "opencodereview"), path: filepath.Join(git, "env", "bin")}, err
}

// reviewer is a command that reviews a commit or a branch, and prints JSON.
type reviewer struct {
	rig.Command
	path   string
	answer func(*model, llmtest.Call) llmtest.Answer
	// since are the arguments that come before the base of a branch.
	since []string
	// read takes what it needs from the output, and fails unless the review was whole.
	read func(output []byte, into *review) error
}

// review is what one review took.
type review struct {
	rig.Usage
	traffic
	files, findings, calls, waits int
	// firstCall is the time until the model heard anything, and analyzers that of the slowest analyzer.
	firstCall, analyzers time.Duration
}

func (r *review) add(other review) {
	r.files, r.findings, r.calls, r.waits = r.files+other.files, r.findings+other.findings, r.calls+other.calls, r.waits+other.waits
	r.fresh, r.repeated, r.output = r.fresh+other.fresh, r.repeated+other.repeated, r.output+other.output
	r.Wall, r.firstCall, r.analyzers = r.Wall+other.Wall, r.firstCall+other.firstCall, r.analyzers+other.analyzers
}

func (r reviewer) review(ctx context.Context, user *rig.User, c change, callTime time.Duration) (done review, err error) {
	var mutex sync.Mutex
	var starts []time.Duration
	started, scripted, output := time.Now(), &model{faults: c.faults, reported: map[fault]bool{}}, 0
	server := llmtest.New(func(call llmtest.Call) llmtest.Answer {
		mutex.Lock()
		defer mutex.Unlock()
		answer := r.answer(scripted, call)
		answer.Duration, starts, output = callTime, append(starts, time.Since(started)), output+outputOf(answer)
		return answer
	})
	user = user.In(c.dir).WithModel(server).With("PATH="+r.path,
		"OCR_LLM_URL="+server.URL+"/chat/completions", "OCR_LLM_TOKEN=bench", "OCR_LLM_MODEL=bench", "OCR_USE_ANTHROPIC=false")
	target := []string{"--commit", c.commit}
	if c.base != "" {
		target = append(slices.Clone(r.since), c.base)
	}
	r.Args = slices.Concat([]string{"review", "--format", "json"}, target, r.Args)
	result, err := user.Exec(ctx, r.Command)
	server.Close()
	if err == nil {
		err = r.read(result.Stdout, &done)
	}
	if err == nil && (len(starts) == 0 || len(scripted.reported) > 0 && done.findings == 0) {
		err = errors.New("the model was never called, or what it found is not in the report")
	}
	if err != nil {
		return done, fmt.Errorf("%s: %w", c.name, err)
	}
	done.Usage, done.calls, done.firstCall, done.waits = result.Usage, len(starts), starts[0], serialWaits(starts, callTime)
	done.traffic, err = inputOf(server.Calls())
	done.output = output
	return done, err
}

func (b *bench) fleet(args ...string) reviewer {
	return reviewer{
		// An analyzer or the secrets scan may find something.
		Args: args, Exits: []int{1}, path: b.path, answer: (*model).answerFleet, since: []string{"--base"},
		read: func(output []byte, into *review) error {
			var report schemas.Report
			if err := json.Unmarshal(output, &report); err != nil {
				return err
			}
			for _, file := range report.Coverage {
				if file.Status == schemas.FileReviewed {
					into.files++
				}
			}
			for _, run := range report.Analyzers {
				into.analyzers = max(into.analyzers, time.Duration(run.DurationMS)*time.Millisecond)
			}
			if into.findings = len(report.Findings); report.Verifier == nil && into.findings > 0 {
				return errors.New("the verifier did not run")
			}
			return complete(string(report.Status))
		},
	}
}

// withAnalyzers lets Fleet find go, and ruff if the caller has it.
func (b *bench) withAnalyzers(r reviewer) reviewer {
	r.path += string(os.PathListSeparator) + os.Getenv("PATH")
	return r
}

func (b *bench) peer() reviewer {
	return reviewer{
		Program: b.peerBinary, path: b.path, answer: (*model).answerPeer, since: []string{"--to", "HEAD", "--from"},
		read: func(output []byte, into *review) error {
			var report struct {
				Status  string
				Summary struct {
					Files    int `json:"files_reviewed"`
					Comments int
				}
			}
			if err := json.Unmarshal(output, &report); err != nil {
				return err
			}
			into.files, into.findings = report.Summary.Files, report.Summary.Comments
			return complete(report.Status)
		},
	}
}

func complete(status string) error {
	if status != "complete" {
		return fmt.Errorf("the review's status is %q", status)
	}
	return nil
}
