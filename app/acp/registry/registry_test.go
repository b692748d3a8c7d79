//go:build unix

package registry

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"chaperone/app/testing/testkit"
)

var must = testkit.Must

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o700))
}

// site is a registry on loopback.
type site struct {
	Registry
	t      *testing.T
	server *httptest.Server
	files  sync.Map
}

func newSite(t *testing.T) *site {
	s := &site{t: t}
	s.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, ok := s.files.Load(r.URL.Path); ok {
			_, _ = io.WriteString(w, body.(string))
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(s.server.Close)
	s.Registry = Registry{URL: s.server.URL + "/index", Dir: filepath.Join(t.TempDir(), "own agents"), ZedData: t.TempDir(), Log: io.Discard}
	return s
}

func index(version string, src source) string {
	text, _ := json.Marshal(src)
	distribution := fmt.Sprintf(`{"binary":{%q:%s}}`, platform(), text)
	if src.Package != "" {
		distribution = fmt.Sprintf(`{"npx":%s}`, text)
	}
	return fmt.Sprintf(`{"agents":[{"id":"odd","distribution":7},{"id":"demo","version":%q,"distribution":%s}]}`, version, distribution)
}

// publish makes a version the current one, an hour and more after the last.
func (s *site) publish(version string, src source) {
	s.files.Store("/index", index(version, src))
	_ = os.Chtimes(filepath.Join(s.Dir, "registry.json"), time.Time{}, time.Now().Add(-2*fresh))
}

func (s *site) publishArchive(version, name, content string) {
	s.files.Store("/"+version+name, content)
	s.publish(version, source{Archive: s.server.URL + "/" + version + name, Cmd: "./bin/demo", Args: []string{"acp"}})
}

func (s *site) wantOutput(want string) {
	s.t.Helper()
	launch, err := s.Resolve(s.t.Context(), "demo")
	must(s.t, err)
	cmd := exec.Command(launch.Program[0], slices.Concat(launch.Program[1:], launch.Args)...)
	cmd.Env = append(os.Environ(), launch.Env...)
	if out, err := cmd.Output(); strings.TrimSpace(string(out)) != want {
		s.t.Errorf("the agent says %q (%v), want %q", out, err, want)
	}
}

func script(says string) string { return "#!/bin/sh\necho " + says + ` "$@"` }

// tgz packs names and contents. A content that starts with "->" makes a link.
func tgz(pairs ...string) string {
	var out bytes.Buffer
	packed := gzip.NewWriter(&out)
	archive := tar.NewWriter(packed)
	for pair := range slices.Chunk(pairs, 2) {
		if target, link := strings.CutPrefix(pair[1], "->"); link {
			_ = archive.WriteHeader(&tar.Header{Name: pair[0], Typeflag: tar.TypeSymlink, Linkname: target})
			continue
		}
		_ = archive.WriteHeader(&tar.Header{Name: pair[0], Mode: 0o644, Size: int64(len(pair[1]))})
		_, _ = io.WriteString(archive, pair[1])
	}
	archive.Close()
	packed.Close()
	return out.String()
}

func TestBinaryIsInstalledUpdatedAndKeptOffline(t *testing.T) {
	s := newSite(t)
	s.publishArchive("1", ".tar.gz", tgz("lib/real", script("one"), "bin/demo", "->../lib/real"))
	s.wantOutput("one acp")

	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	file, _ := archive.Create("bin/demo")
	_, _ = io.WriteString(file, script("two"))
	archive.Close()
	s.publishArchive("2", ".zip", zipped.String())
	s.wantOutput("two acp")

	s.publishArchive("3", "", script("three"))
	s.wantOutput("three acp")

	s.publishArchive("4", ".tar.gz", "damaged")
	s.wantOutput("three acp")
	s.server.Close()
	s.publish("5", source{})
	s.wantOutput("three acp")

	must(t, os.Remove(filepath.Join(s.Dir, "registry.json")))
	s.wantOutput("three acp")
}

func TestLongUnusedVersionsAreRemoved(t *testing.T) {
	s := newSite(t)
	for _, version := range []string{"1", "2", "3"} {
		s.publishArchive(version, "", script(version))
		s.wantOutput(version + " acp")
		if version == "1" {
			must(t, os.Chtimes(filepath.Join(folders(filepath.Join(s.Dir, "demo"))[0], receipt), time.Time{}, time.Now().Add(-2*unused)))
		}
	}
	if kept := folders(filepath.Join(s.Dir, "demo")); len(kept) != 2 {
		t.Error(kept)
	}
}

func TestBadDownloadsInstallNothing(t *testing.T) {
	outside := t.TempDir()
	good := []string{"bin/demo", script("x")}
	for name, c := range map[string]struct {
		archive string
		src     source
	}{
		"wrong checksum":       {tgz(good...), source{Cmd: "bin/demo", SHA256: strings.Repeat("0", 64)}},
		"entry outside":        {tgz(append(good, "../escaped", "x")...), source{Cmd: "bin/demo"}},
		"entry through a link": {tgz(append(good, "out", "->"+outside, "out/escaped", "x")...), source{Cmd: "bin/demo"}},
		"command outside":      {tgz(good...), source{Cmd: "../../demo"}},
		"command not in it":    {tgz(good...), source{Cmd: "bin/other"}},
	} {
		s := newSite(t)
		s.files.Store("/a.tgz", c.archive)
		c.src.Archive = s.server.URL + "/a.tgz"
		s.publish("1", c.src)
		_, err := s.Resolve(t.Context(), "demo")
		left, _ := os.ReadDir(filepath.Join(s.Dir, "demo"))
		escaped, _ := os.ReadDir(outside)
		if err == nil || len(left)+len(escaped) > 0 {
			t.Errorf("%s: %v, leaving %v %v", name, err, left, escaped)
		}
	}
}

func TestUnknownAgentIsNamed(t *testing.T) {
	s := newSite(t)
	s.publishArchive("1", "", script("x"))
	for _, id := range []string{"other", "../demo"} {
		if _, err := s.Resolve(t.Context(), id); err == nil || !strings.Contains(err.Error(), id) {
			t.Errorf("%s: %v", id, err)
		}
	}
}

func manifest(version string) string {
	return fmt.Sprintf(`{"name":"@acme/demo","version":%q,"bin":{"other":"no.js","demo":"main.js"}}`, version)
}

func program(says string) string {
	return fmt.Sprintf(`console.log(%q, process.argv[2], process.env.DEMO_A, process.env.DEMO_B)`, says)
}

// The real npm installs from a package server on loopback.
func TestPackageComesFromZedOrNpm(t *testing.T) {
	if _, err := exec.LookPath("npm"); err != nil {
		t.Skip(err)
	}
	s := newSite(t)
	for name, value := range map[string]string{
		"registry": s.server.URL, "cache": t.TempDir(), "userconfig": filepath.Join(t.TempDir(), "npmrc"), "update_notifier": "false", "noproxy": "127.0.0.1",
	} {
		t.Setenv("npm_config_"+name, value)
		t.Setenv(strings.ToUpper("npm_config_"+name), value)
	}
	t.Setenv("DEMO_B", "user's")
	src := source{Package: "@acme/demo@1.0.0", Args: []string{"--acp"}, Env: map[string]string{"DEMO_A": "registry's", "DEMO_B": "registry's"}}
	write(t, filepath.Join(s.zedAgents(), "registry.json"), index("1.0.0", src))
	zeds := filepath.Join(s.zedAgents(), "npx", "demo", "node_modules", "@acme", "demo")
	write(t, filepath.Join(zeds, "package.json"), manifest("1.0.0"))
	write(t, filepath.Join(zeds, "main.js"), program("Zed's"))
	s.wantOutput("Zed's --acp registry's user's")

	must(t, os.Chtimes(filepath.Join(s.zedAgents(), "registry.json"), time.Time{}, time.Now().Add(-3*fresh)))
	src.Package = "@acme/demo@2.0.0"
	s.publish("2.0.0", src)
	s.wantOutput("Zed's --acp registry's user's")

	s.files.Store("/demo.tgz", tgz("package/package.json", manifest("2.0.0"), "package/main.js", program("new")))
	s.files.Store("/@acme/demo", fmt.Sprintf(`{"name":"@acme/demo","dist-tags":{"latest":"2.0.0"},"versions":{"2.0.0":{"name":"@acme/demo","version":"2.0.0","dist":{"tarball":%q}}}}`,
		s.server.URL+"/demo.tgz"))
	s.wantOutput("new --acp registry's user's")
}
