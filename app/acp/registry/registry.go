// Package registry installs and updates the agents of the Agent Client Protocol's
// registry. Zed does that itself only for agents that it starts directly.
package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"time"

	"chaperone/settingswatch/proxy"
)

// IndexURL is where the registry's index is published.
const IndexURL = "https://cdn.agentclientprotocol.com/registry/v1/latest/registry.json"

const (
	// fresh is how long an index is used before a newer one is looked for.
	fresh = time.Hour
	// indexWait is how long a launch waits for a newer index when it has an older one.
	indexWait = 3 * time.Second
	maxIndex  = 16 << 20
)

// Registry finds agents.
type Registry struct {
	// URL is the address of the index.
	URL string
	// Dir holds the installed agents and the last index.
	Dir string
	// ZedData is Zed's data folder. Its index, Node and installed agents are used, never changed.
	ZedData string
	// Proxy is Zed's setting of that name.
	Proxy string
	// Log is told what is being installed.
	Log io.Writer
}

// Launch starts an agent.
type Launch struct {
	// Program is what runs: a binary, or Node and a script.
	Program []string
	// Args are the arguments that make it speak the protocol.
	Args []string
	// Env holds NAME=value entries to lay over the environment.
	Env []string
}

// entry is an agent in the index.
type entry struct {
	ID           string `json:"id"`
	Version      string `json:"version"`
	Distribution struct {
		NPX    *source            `json:"npx"`
		Binary map[string]*source `json:"binary"`
	} `json:"distribution"`
}

// source is one way to get an agent: an npm package, or an archive with the command in it.
type source struct {
	Package string            `json:"package,omitempty"`
	Archive string            `json:"archive,omitempty"`
	SHA256  string            `json:"sha256,omitempty"`
	Cmd     string            `json:"cmd,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

var validID = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)

// Resolve gives the current version of an agent, installing it if need be. If
// that fails, as it does offline, it gives the last version that was installed.
func (r Registry) Resolve(ctx context.Context, id string) (Launch, error) {
	if !validID.MatchString(id) {
		return Launch{}, fmt.Errorf("%q is not the ID of an agent, such as claude-acp, codex-acp, gemini or opencode", id)
	}
	e, src, err := r.lookUp(ctx, id)
	if err == nil {
		var launch Launch
		if launch, err = r.current(ctx, e, src); err == nil {
			return launch, nil
		}
	}
	launch, ok := r.earlier(id, src)
	if !ok {
		return Launch{}, err
	}
	fmt.Fprintf(r.Log, "chaperone: using the installed version of %s: %v\n", id, err)
	return launch, nil
}

func (r Registry) lookUp(ctx context.Context, id string) (entry, *source, error) {
	entries, err := r.index(ctx)
	if err != nil {
		return entry{}, nil, fmt.Errorf("read the agent registry: %w", err)
	}
	for _, raw := range entries {
		var e entry
		if json.Unmarshal(raw, &e) != nil || e.ID != id {
			continue
		}
		if src := e.Distribution.Binary[platform()]; src != nil {
			return e, src, nil
		} else if e.Distribution.NPX != nil {
			return e, e.Distribution.NPX, nil
		}
		return e, nil, fmt.Errorf("the registry has no build of %s for %s", id, platform())
	}
	return entry{}, nil, fmt.Errorf("the registry has no agent %q", id)
}

func platform() string {
	arch := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
	return runtime.GOOS + "-" + arch
}

// index gives the entries of the newer of Zed's index and ours, or of a new one if that is old.
func (r Registry) index(ctx context.Context) ([]json.RawMessage, error) {
	own := filepath.Join(r.Dir, "registry.json")
	var entries []json.RawMessage
	var written time.Time
	for _, path := range []string{own, filepath.Join(r.zedAgents(), "registry.json")} {
		info, err := os.Stat(path)
		if err != nil || !info.ModTime().After(written) {
			continue
		}
		data, _ := os.ReadFile(path)
		if found, err := parseIndex(data); err == nil {
			entries, written = found, info.ModTime()
		}
	}
	if time.Since(written).Abs() < fresh {
		return entries, nil
	}
	wait := time.Minute
	if entries != nil {
		wait = indexWait
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	found, err := r.fetchIndex(ctx, own)
	if err != nil && entries != nil {
		return entries, nil
	}
	return found, err
}

func (r Registry) fetchIndex(ctx context.Context, keepAs string) ([]json.RawMessage, error) {
	file, err := r.download(ctx, r.URL, maxIndex)
	if err != nil {
		return nil, err
	}
	defer os.Remove(file)
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	entries, err := parseIndex(data)
	if err != nil {
		return nil, err
	}
	return entries, os.Rename(file, keepAs)
}

// parseIndex leaves the entries undecoded, so that an odd one does not hide the others.
func parseIndex(data []byte) ([]json.RawMessage, error) {
	var index struct{ Agents []json.RawMessage }
	if err := json.Unmarshal(data, &index); err != nil {
		return nil, err
	}
	if len(index.Agents) == 0 {
		return nil, errors.New("it lists no agents")
	}
	return index.Agents, nil
}

// download saves what is at url in a new file, which the caller removes.
func (r Registry) download(ctx context.Context, url string, limit int64) (path string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := (&http.Client{Transport: proxy.Transport(r.Proxy)}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answered %s", url, response.Status)
	}
	if err := os.MkdirAll(r.Dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(r.Dir, "download")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, http.MaxBytesReader(nil, response.Body, limit))
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
		return "", fmt.Errorf("download %s: %w", url, err)
	}
	return file.Name(), nil
}

func (r Registry) zedAgents() string { return filepath.Join(r.ZedData, "external_agents", "registry") }
