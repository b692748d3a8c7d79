package shell

import (
	"path"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
	"chaperone/engine/shell/script"
)

// urlHost gives the host of a URL with a scheme. It is empty for a local file.
func urlHost(s string) (string, bool) {
	scheme, rest, ok := strings.Cut(s, "://")
	if !ok || scheme == "" || !consistsOf(scheme, "+.-:") {
		return "", false
	}
	if strings.EqualFold(scheme, "file") {
		return "", true
	}
	return hostOf(rest), true
}

// hostOf gives the host at the start of "user@host:port/path".
func hostOf(s string) string {
	if end := strings.IndexAny(s, `/?#\`); end >= 0 {
		s = s[:end]
	}
	s = s[strings.LastIndexByte(s, '@')+1:]
	if port := strings.LastIndexByte(s, ':'); port > strings.LastIndexByte(s, ']') {
		s = s[:port]
	}
	return strings.ToLower(s)
}

// remotePath splits "user@host:path", as scp and git write it.
func remotePath(s string) (host, name string, ok bool) {
	host, name, ok = strings.Cut(s, ":")
	if !ok || len(host) < 2 || strings.Contains(host, "/") {
		return "", "", false
	}
	return hostOf(host), name, true
}

// withoutUser takes the name and password out of a URL.
func withoutUser(s string) string {
	scheme, rest, ok := strings.Cut(s, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(authority, '@'); ok && at >= 0 {
		return scheme + "://" + rest[at+1:]
	}
	return s
}

func (a *analyzer) reach(host string) {
	if host != "" && len(host) < 256 && !strings.Contains(host, gap) {
		a.part.Hosts = append(a.part.Hosts, host)
	}
}

// address reports the host in a URL or in "user@host:port".
func (c *call) address(w word) {
	host, isURL := urlHost(w.s)
	if rest, ok := strings.CutPrefix(strings.ToLower(w.s), "file:"); ok {
		name := strings.TrimPrefix(w.s[len(w.s)-len(rest):], "//localhost")
		c.file(effect.OpRead, w.with(name))
		return
	}
	if !isURL {
		host = hostOf(w.s)
	}
	if c.puzzled && !isURL && !strings.Contains(host, ".") {
		// It may be the value of an unknown flag.
		return
	}
	if c.reach(host); c.subject == "" && host != "" && !strings.Contains(host, gap) && !isDigits(host) {
		c.subject = brief(host)
	}
}

// curlHook finds the files that curl and wget send and save.
func curlHook(c *call) {
	for _, f := range c.flags {
		if len(f.values) == 0 || f.Values[0].Name != "" {
			continue
		}
		// A file is named as @file, name@file, name=@file or name=<file.
		w := f.values[0]
		if at := strings.IndexAny(w.s, "@<"); at >= 0 && catalog.Words("curl-file-flags").Has(f.Name) && (at == 0 || f.Name == "-F" || f.Name == "--data-urlencode") {
			name, _, _ := strings.Cut(w.s[at+1:], ";")
			c.apply(catalog.Role{Name: "read"}, w.with(strings.Trim(name, `"`)))
		}
	}
	if method, ok := c.flagValue("-X"); ok && strings.EqualFold(method.s, "DELETE") {
		c.becomes(c.Is|catalog.Destroy, "asks {} to delete something")
	}
	saved, dir := c.values("-o"), c.st.dir
	if folder, ok := c.flagValue("--output-dir"); ok {
		dir = c.path(folder)
	}
	if c.name == "curl" && c.has("-O") || c.name == "wget" && len(saved) == 0 && !c.has("--spider") {
		for _, w := range c.operands {
			name, _, _ := strings.Cut(w.s, "?")
			if c.has("-J") {
				name = gap
			}
			saved = append(saved, w.with(path.Base(name)))
		}
	}
	for _, w := range saved {
		if w.s != "-" {
			c.touch(effect.Access{Op: effect.OpReplace, Download: true}, w, dir)
		}
	}
}

// remoteCopyHook judges scp, rsync and the cloud tools' cp and sync, in which either side may be remote.
func remoteCopyHook(c *call) {
	remote := func(w word) bool {
		host, isURL := urlHost(w.s)
		if !isURL {
			host, _, isURL = remotePath(w.s)
		}
		if isURL && !strings.HasPrefix(c.name, "docker") && c.name != "podman" && c.name != "kubectl" {
			c.reach(host)
			c.Is |= catalog.Network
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
		c.subject = c.enumerate(operands[:n-1]) + " to " + c.show(operands[n-1])
	}
	if c.has("--delete") || strings.HasSuffix(c.title, " mv") {
		c.Is |= catalog.Destroy
	}
	for _, i := range local {
		switch w := operands[i]; {
		case w.s == "-" || w.isFiller():
		case i < len(operands)-1:
			c.tree(effect.OpRead, w, c.copyFilter())
		case c.isFolder(c.path(w)) && !c.has("--delete"):
			for _, from := range operands[:i] {
				name := from.s[strings.LastIndexAny(from.s, "/:")+1:]
				c.touch(effect.Access{Op: effect.OpReplace, Download: true}, w.with(w.s+"/"+name), c.st.dir)
			}
		default:
			c.touch(effect.Access{Op: effect.OpReplace, Deep: true, Download: true}, w, c.st.dir)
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
	if c.subject = c.show(operands[0]); c.name == "ssh" {
		c.address(operands[0])
	}
	command := operands[1:]
	if len(command) > 0 && command[0].s == "--" {
		command = command[1:]
	}
	if len(command) == 0 {
		return
	}
	own, disk := c.part, c.disk
	there := &part{}
	c.part, c.disk = there, overlay{}
	if c.name == "ssh" {
		c.shellText(joined(command), nil)
	} else {
		c.run(command)
	}
	c.part, c.disk, c.stdout = own, disk, stream{}
	own.Aliases = append(own.Aliases, there.Aliases...)
	c.Is |= there.class & catalog.Destroy
	for _, f := range there.Files {
		if f.Op == effect.OpDelete {
			c.Is |= catalog.Destroy
		}
		if base := path.Base(f.Path); f.Op != effect.OpList && f.Op != effect.OpWork && strings.HasPrefix(base, ".env") && c.name != "ssh" {
			// A container often has the project mounted.
			c.file(effect.OpMention, literal(base))
		}
	}
}

// databaseHook looks for a remote server and for statements that remove data.
func databaseHook(c *call) {
	statements := c.stdin.text.s + "\n" + joined(c.rest).s
	serversHook(c)
	for _, w := range c.values("-h") {
		c.server(hostOf(w.s))
	}
	for i, w := range c.rest {
		if c.name == "sqlcmd" && w.s == "-S" && i+1 < len(c.rest) {
			host, _, _ := strings.Cut(strings.TrimPrefix(c.rest[i+1].s, "tcp:"), ",")
			c.server(hostOf(host))
		}
		// A connection string, such as "host=db.example.com dbname=shop".
		for setting := range strings.FieldsSeq(w.s) {
			if host, ok := strings.CutPrefix(setting, "host="); ok {
				c.server(hostOf(host))
			}
		}
	}
	if v, ok := c.st.lookup("PGHOST"); ok {
		c.server(v.value.s)
	}
	if script.Destroys(statements) {
		c.becomes(c.Is|catalog.Destroy, "removes or overwrites data with "+c.name)
	}
	c.mentionsInCode(statements, c.st.dir)
	for _, w := range c.rest {
		if strings.HasPrefix(w.s, ".") || strings.HasPrefix(w.s, `\`) {
			// The client's own commands, such as .read and \i, name files without quotes.
			for _, name := range strings.Fields(w.s)[1:] {
				c.mention(literal(name), c.st.dir)
			}
		}
	}
	if c.name != "sqlite3" || len(c.operands) == 0 {
		return
	}
	file, queries := c.operands[0], c.operands[1:]
	c.take()
	op := effect.OpRead
	for _, q := range queries {
		if !q.known() || !script.OnlyQueries(q.s) {
			op = effect.OpChange
		}
	}
	if len(queries) == 0 || strings.Contains(file.s, ":") {
		op = effect.OpChange
	}
	if file.s != ":memory:" {
		c.file(op, file)
	}
	if op == effect.OpRead && c.exists(c.path(file)) {
		c.becomes(catalog.Read, "queries "+c.show(file))
	}
}

// serversHook looks for the addresses of other machines among the arguments.
func serversHook(c *call) {
	for _, w := range c.rest {
		if host, ok := urlHost(w.s[strings.IndexByte(w.s, '=')+1:]); ok {
			c.server(host)
		} else if host, ok := urlHost(w.s); ok {
			c.server(host)
		}
	}
}

// dockerHook covers the variables that point docker at another machine.
func dockerHook(c *call) {
	for _, name := range [...]string{"DOCKER_HOST", "DOCKER_CONTEXT", "CONTAINER_HOST"} {
		if v, ok := c.st.lookup(name); ok && v.value.s != "" && v.value.s != "default" && !strings.HasPrefix(v.value.s, "unix://") {
			c.Is |= catalog.Network
		}
	}
}

func (c *call) server(host string) {
	if host != "" && host != "." && host != "localhost" && host != "127.0.0.1" && host != "[::1]" {
		c.reach(host)
		c.Is |= catalog.Network
	}
}
