package reload

import (
	"bytes"
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// process is a folder in /proc.
type process string

// processes lists the user's processes. Root sees all, which covers a command run with sudo.
func processes() (all []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		var stat unix.Stat_t
		dir := "/proc/" + entry.Name()
		if _, err := strconv.Atoi(entry.Name()); err == nil && unix.Stat(dir, &stat) == nil && (os.Geteuid() == 0 || int(stat.Uid) == os.Geteuid()) {
			all = append(all, process(dir))
		}
	}
	return all
}

// read returns nothing for a process that has ended.
func (p process) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(string(p), name))
	return string(text)
}

// started tells a process from a later one with its number. It is empty once the process has ended.
func (p process) started() string {
	const startField = 19 // counted from the state, which follows the name
	stat := p.read("stat")
	if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > startField && fields[0] != "Z" {
		return fields[startField]
	}
	return ""
}

// descriptors lists the process's open files that lead to target.
func (p process) descriptors(target string) (numbers []string) {
	entries, _ := os.ReadDir(filepath.Join(string(p), "fd"))
	for _, entry := range entries {
		if link, _ := os.Readlink(filepath.Join(string(p), "fd", entry.Name())); link == target {
			numbers = append(numbers, entry.Name())
		}
	}
	return numbers
}

// watches returns the kernel's list of the inodes that the process watches. It is
// empty for one that uses no inotify, such as Zed's launcher and its crash handler.
func (p process) watches() (list string) {
	for _, number := range p.descriptors("anon_inode:inotify") {
		list += p.read("fdinfo/" + number)
	}
	return list
}

// zeds finds the Zeds whose settings are in a folder.
func zeds(folder string) []process {
	want, err := os.Stat(folder)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(processes(), func(p process) bool {
		if !IsZed(p.read("comm")) {
			return true
		}
		used, err := os.Stat(p.settingsFolder())
		return err != nil || !os.SameFile(used, want)
	})
}

// settingsFolder is where a Zed with this process's arguments and environment has its settings.
func (p process) settingsFolder() string {
	arguments := strings.Replace(p.read("cmdline"), "--user-data-dir=", "--user-data-dir\x00", 1)
	if _, rest, ok := strings.Cut(arguments, "\x00--user-data-dir\x00"); ok {
		dir, _, _ := strings.Cut(rest, "\x00")
		if !filepath.IsAbs(dir) {
			return string(p) + "/cwd/" + dir + "/config"
		}
		return filepath.Join(dir, "config")
	}
	environment := "\x00" + p.read("environ")
	getenv := func(name string) string {
		_, rest, _ := strings.Cut(environment, "\x00"+name+"=")
		value, _, _ := strings.Cut(rest, "\x00")
		return value
	}
	return filepath.Join(cmp.Or(getenv("FLATPAK_XDG_CONFIG_HOME"), getenv("XDG_CONFIG_HOME"), getenv("HOME")+"/.config"), "zed")
}

// clientOf finds the other process that has a TCP connection from one port of this computer to another.
func clientOf(from, to netip.AddrPort) (process, bool) {
	const local, remote, inode = 1, 2, 9
	port := func(address netip.AddrPort) string { return fmt.Sprintf(":%04X", address.Port()) }
	for line := range strings.Lines(process("/proc").read("net/tcp")) {
		fields := strings.Fields(line)
		if len(fields) <= inode || !strings.HasSuffix(fields[local], port(from)) || !strings.HasSuffix(fields[remote], port(to)) {
			continue
		}
		for _, p := range processes() {
			if len(p.descriptors("socket:["+fields[inode]+"]")) > 0 {
				return p, filepath.Base(string(p)) != strconv.Itoa(os.Getpid())
			}
		}
	}
	return "", false
}

var inodeInWatch = regexp.MustCompile(` ino:\w+ sdev:\w+ `)

// watchKey returns how a list of watches names a file, or "" if that cannot be found out.
// It watches the file and looks, as on btrfs and overlays stat gives other numbers.
func watchKey(path string) string {
	inotify, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	if err != nil {
		return ""
	}
	defer func() { go unix.Close(inotify) }() // which takes the kernel some milliseconds
	watch, err := unix.InotifyAddWatch(inotify, path, unix.IN_DELETE_SELF)
	if err != nil {
		return ""
	}
	list, _ := os.ReadFile("/proc/self/fdinfo/" + strconv.Itoa(inotify))
	_, _ = unix.InotifyRmWatch(inotify, uint32(watch))
	_, watches, _ := bytes.Cut(list, []byte("inotify"))
	return string(inodeInWatch.Find(watches))
}

// watchedByAny reports whether any of the user's programs watches the inode with that key.
func watchedByAny(key string) bool {
	return key != "" && slices.ContainsFunc(processes(), func(p process) bool { return strings.Contains(p.watches(), key) })
}

// InUse reports whether a Zed may be following a file, or need to be told that it does not.
func InUse(path string) bool {
	return len(zeds(filepath.Dir(path))) > 0 || watchedByAny(watchKey(path))
}
