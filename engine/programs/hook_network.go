package programs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/programs/catalog"
	"chaperone/engine/shell"
)

// curlHook finds the files that curl and wget send and save, and the requests that only look something up.
func curlHook(c *call) {
	if c.Is == shell.Network && c.isPlainRead() {
		c.looksUp(slices.Concat(c.operands, c.values("--url")), "."+c.name+"rc", "_"+c.name+"rc", ".config/"+c.name+"rc")
	}
	for _, f := range c.flags {
		if len(f.values) == 0 || f.Values[0].Name != "" {
			continue
		}
		// A file is named as @file, name@file, name=@file or name=<file.
		w := f.values[0]
		if at := strings.IndexAny(w.Text, "@<"); at >= 0 && catalog.Words("curl-file-flags").Has(f.Name) && (at == 0 || f.Name == "-F" || f.Name == "--data-urlencode") {
			name, _, _ := strings.Cut(w.Text[at+1:], ";")
			c.apply(catalog.Role{Name: "read"}, w.With(strings.Trim(name, `"`)))
		}
	}
	if method, ok := c.flagValue("-X"); ok && strings.EqualFold(method.Text, "DELETE") {
		c.becomes(c.Is|shell.Destroy, "asks {} to delete something")
	}
	saved, dir := c.values("-o"), c.st.Dir
	if folder, ok := c.flagValue("--output-dir"); ok {
		dir = c.path(folder)
	}
	if c.name == "curl" && c.has("-O") || c.name == "wget" && len(saved) == 0 && !c.has("--spider") {
		for _, w := range c.operands {
			name, _, _ := strings.Cut(w.Text, "?")
			if c.has("-J") {
				name = shell.Gap
			}
			saved = append(saved, w.With(path.Base(name)))
		}
	}
	for _, w := range saved {
		if w.Text != "-" {
			c.Touch(effect.Access{Op: effect.OpReplace, Download: true}, w, dir)
		}
	}
}

// remoteCopyHook judges scp, rsync and the cloud tools' cp and sync, in which either side may be remote.
func remoteCopyHook(c *call) {
	remote := func(w shell.Word) bool {
		host, isURL := urlHost(w.Text)
		if !isURL {
			host, _, isURL = remotePath(w.Text)
		}
		if isURL && !strings.HasPrefix(c.name, "docker") && c.name != "podman" && c.name != "kubectl" {
			c.Reach(host)
			c.Is |= shell.Network
		}
		return isURL
	}
	var local []int
	for i, w := range c.operands {
		if !remote(w) {
			local = append(local, i)
		}
	}
	if len(local) == len(c.operands) && c.name == "rsync" {
		copyHook(c)
		return
	}
	operands := c.take()
	if n := len(operands); n > 1 {
		c.subject = c.Enumerate(operands[:n-1]) + " to " + c.Show(operands[n-1])
	}
	if c.has("--delete") || strings.HasSuffix(c.title, " mv") {
		c.Is |= shell.Destroy
	}
	for _, i := range local {
		switch w := operands[i]; {
		case w.Text == "-" || w.IsFiller():
		case i < len(operands)-1:
			c.tree(effect.OpRead, w, c.copyFilter())
		case c.IsFolder(c.path(w)) && !c.has("--delete"):
			for _, from := range operands[:i] {
				name := from.Text[strings.LastIndexAny(from.Text, "/:")+1:]
				c.Touch(effect.Access{Op: effect.OpReplace, Download: true}, w.With(w.Text+"/"+name), c.st.Dir)
			}
		default:
			c.Touch(effect.Access{Op: effect.OpReplace, Deep: true, Download: true}, w, c.st.Dir)
		}
	}
}

// remoteShellHook judges ssh, docker exec and kubectl exec. The paths of the command
// are on another machine, so only what it would destroy there is taken from it.
func remoteShellHook(c *call) {
	operands := c.take()
	if len(operands) == 0 {
		return
	}
	if c.subject = c.Show(operands[0]); c.name == "ssh" {
		c.address(operands[0])
	}
	command := operands[1:]
	if len(command) > 0 && command[0].Text == "--" {
		command = command[1:]
	}
	if len(command) == 0 {
		return
	}
	switched := c.switched
	there := c.Elsewhere(func() {
		if c.name == "ssh" {
			c.shellText(shell.Joined(command), nil)
		} else {
			c.run(command)
		}
	})
	c.switched, c.stdout = switched, shell.Stream{}
	c.Part.Aliases, c.Part.Unchecked = append(c.Part.Aliases, there.Aliases...), cmp.Or(c.Part.Unchecked, there.Unchecked)
	c.Is |= there.Class & shell.Destroy
	for _, f := range there.Files {
		if f.Op == effect.OpDelete {
			c.Is |= shell.Destroy
		}
		if base := path.Base(f.Path); f.Op != effect.OpList && f.Op != effect.OpWork && strings.HasPrefix(base, ".env") && c.name != "ssh" {
			// A container often has the project mounted.
			c.file(effect.OpMention, shell.Literal(base))
		}
	}
}

// dockerHook covers the variables that point docker at another machine.
func dockerHook(c *call) {
	for _, name := range [...]string{"DOCKER_HOST", "DOCKER_CONTEXT", "CONTAINER_HOST"} {
		if v, ok := c.st.Lookup(name); ok && v.Value.Text != "" && v.Value.Text != "default" && !strings.HasPrefix(v.Value.Text, "unix://") {
			c.Is |= shell.Network
		}
	}
}

func connectsHook(c *call) {
	if slices.ContainsFunc(c.operands, func(w shell.Word) bool { return catalog.Words("connecting-words").Has(strings.ToLower(w.Text)) }) {
		c.becomes(c.Is|shell.Network, "connects to another machine")
	}
}
