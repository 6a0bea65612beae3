package main

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"fleet/bench/internal/published"
	"fleet/bench/internal/rig"
)

var (
	//go:embed langgraph/package.json
	packageJSON []byte
	//go:embed langgraph/graph.js
	graphJS []byte
)

// langGraph is the installed peer.
type langGraph struct{ node, script string }

func installLangGraph(ctx context.Context) (langGraph, error) {
	node, err := rig.Tool(ctx, "", "node", "--print", "process.execPath")
	if err != nil {
		return langGraph{}, err
	}
	version, err := rig.Tool(ctx, "", node, "--version")
	if err != nil {
		return langGraph{}, err
	}
	dir, err := rig.Cache("langgraph", fmt.Sprintf("%s-%.6x", version, sha256.Sum256(packageJSON)))
	if err != nil {
		return langGraph{}, err
	}
	err = published.Once(dir, func() error {
		fmt.Fprintln(os.Stderr, "Installing LangGraph and compiling SQLite, once.")
		if err := os.WriteFile(filepath.Join(dir, "package.json"), packageJSON, 0o644); err != nil {
			return err
		}
		// Compiling against Node's own headers needs nothing from outside the registry.
		_, err := rig.Tool(ctx, dir, "env", "npm_config_build_from_source=true", "npm_config_nodedir="+filepath.Dir(filepath.Dir(node)),
			"npm", "install", "--omit=dev", "--no-audit", "--no-fund")
		return err
	})
	if err != nil {
		return langGraph{}, err
	}
	script := filepath.Join(dir, "graph.js")
	return langGraph{node, script}, os.WriteFile(script, graphJS, 0o644)
}

func (g langGraph) rate(ctx context.Context, r *rig.Rig, l load) (took times, usage rig.Usage, err error) {
	model := newReplay()
	defer model.close()
	user, err := r.NewUser()
	if err != nil {
		return took, usage, err
	}
	l.URL = model.URL + "/chat/completions"
	input, err := json.Marshal(l)
	if err != nil {
		return took, usage, err
	}
	result, err := user.Exec(ctx, rig.Command{Program: g.node, Args: []string{g.script}, Stdin: string(input)})
	if err == nil {
		err = json.Unmarshal(result.Stdout, &took)
	}
	if err == nil {
		err = checkCalls(int(model.calls.Load()), l.WarmUp+l.Reviews)
	}
	return took, result.Usage, err
}
