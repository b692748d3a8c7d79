package grants

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"chaperone/engine"
	"chaperone/engine/zedrules"
	"chaperone/settingswatch"
	"chaperone/settingswatch/grants/mark"
)

// MaxSize bounds the texts of one grant, in bytes, well below the size at
// which Zed rejects a pattern and then denies the whole tool.
const MaxSize = 100_000

func entriesOf(grant engine.Grant) (entries []mark.Entry) {
	if grant.Tool != "" && len(grant.Texts) == 0 {
		entries = append(entries, mark.Entry{Tool: grant.Tool})
	}
	for _, text := range grant.Texts {
		if text != "" {
			text = zedrules.Exact(text)
		}
		entries = append(entries, mark.Entry{Tool: grant.Tool, Value: text})
	}
	for _, host := range grant.Hosts {
		host, _ = engine.SandboxHost(host)
		entries = append(entries, mark.Entry{List: mark.Hosts, Value: host})
	}
	for _, path := range grant.WritePaths {
		entries = append(entries, mark.Entry{List: mark.WritePaths, Value: filepath.Clean(path)})
	}
	return entries
}

// validate refuses a grant that would allow more than its call, or that Zed could not read.
func validate(grant engine.Grant) error {
	all := strings.Join(slices.Concat(grant.Texts, grant.Hosts, grant.WritePaths), "\n")
	sandboxOnly := grant.Tool == "" && len(grant.Texts) == 0 && len(grant.Hosts)+len(grant.WritePaths) > 0
	exact := grant.Tool != "" && len(grant.Texts) > 0 && !slices.Contains(grant.Texts, "")
	switch {
	case !sandboxOnly && !exact && !zedrules.IsMCP(grant.Tool):
		return fmt.Errorf("a grant for %q must name the exact texts to allow", grant.Tool)
	case len(all) > MaxSize:
		return fmt.Errorf("the call is longer than the %d bytes that can be granted", MaxSize)
	case !utf8.ValidString(all) || !utf8.ValidString(grant.Tool):
		return errors.New("the call is not UTF-8 text, so it cannot be granted")
	}
	for _, host := range grant.Hosts {
		if _, ok := engine.SandboxHost(host); !ok {
			return fmt.Errorf("%.80q is not the name of a host, so it cannot be granted", host)
		}
	}
	for _, path := range grant.WritePaths {
		if target := settingswatch.Resolve(filepath.Clean(path)); !filepath.IsAbs(path) || filepath.Dir(target) == target {
			return fmt.Errorf("%.80q is a whole disk or not a full path, so it cannot be granted", path)
		}
	}
	return nil
}

// covers reports whether Zed, holding one entry, would not prompt for another.
// Where Zed's versions or the systems differ, the wider reading counts.
func covers(held, wanted mark.Entry) bool {
	switch {
	case held.Tool != wanted.Tool || held.List != wanted.List:
		return false
	case held.List == mark.Hosts:
		return engine.HostCovers(held.Value, wanted.Value)
	case held.List == mark.WritePaths:
		return beneath(wanted.Value, held.Value) || beneath(settingswatch.Resolve(wanted.Value), settingswatch.Resolve(held.Value))
	}
	return held.Value == wanted.Value
}

func beneath(path, folder string) bool {
	const separator = string(filepath.Separator)
	return strings.HasPrefix(strings.ToLower(path)+separator, strings.ToLower(folder)+separator)
}
