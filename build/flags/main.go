// Command flags lists the options in the help of common tools that the catalog neither knows nor leaves out on purpose.
// It fails if there are any. "make flags" installs the tools with install.sh, and runs it from the repository's root.
package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"chaperone/engine/programs/catalog"
)

//go:embed tools.txt
var toolsFile string

// tool is a command as the catalog names it, the shell text that prints its help, and the options that are left out.
type tool struct {
	name, help string
	leftOut    []string
}

func readTools(text string) (tools []tool) {
	for line := range strings.Lines(text) {
		switch label, options, _ := strings.Cut(strings.TrimSpace(line), ": "); {
		case label == "" || label[0] == '#':
		case label[0] == '[':
			name, help, _ := strings.Cut(strings.TrimSpace(line[1:]), "]")
			tools = append(tools, tool{name: name, help: cmp.Or(help, name+" --help")})
		default:
			last := &tools[len(tools)-1]
			last.leftOut = append(last.leftOut, strings.Fields(options)...)
		}
	}
	return tools
}

// entries gives the tool's own entry and those that hand their options down to it, or nil if it has none.
func (t tool) entries() (entries []*catalog.Entry) {
	words := strings.Fields(t.name)
	node := catalog.Program(words[0])
	for i := 1; node != nil && i < len(words); i++ {
		if node.Entry().Inherit {
			entries = append(entries, node.Entry())
		}
		node = node.Sub(words[i])
	}
	if node == nil {
		return nil
	}
	return append(entries, node.Entry())
}

func (t tool) knows(option string) bool {
	return slices.ContainsFunc(t.entries(), func(e *catalog.Entry) bool {
		return e.Flag(option) != nil || e.FlagByPrefix(option) != nil || e.Whole && e.Flag(option[1:]) != nil
	})
}

// lacking gives the options of a help text that are not accounted for, each with the value that the help shows.
func (t tool) lacking(options []option) (lacking []string) {
	for _, o := range options {
		open := slices.DeleteFunc(slices.Clone(o.spellings), func(s string) bool {
			return s == "--help" || s == "--version" || t.knows(s) || slices.ContainsFunc(t.leftOut, func(pattern string) bool { return catalog.Match(pattern, s) })
		})
		if len(open) > 0 && !slices.Contains(o.spellings, "--help") {
			lacking = append(lacking, strings.Join(open, "|")+o.value)
		}
	}
	return lacking
}

// printHelp runs in an empty folder that is also the home, so that no settings add to the help and nothing is left behind.
func (t tool) printHelp(toolsFolder string) (string, error) {
	scratch, err := os.MkdirTemp("", "flags")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	home, _ := os.UserHomeDir()
	cmd := exec.Command("sh", "-c", `. "$0/env.sh"; `+t.help, toolsFolder)
	cmd.Dir = scratch
	cmd.Env = []string{"HOME=" + scratch, "TMPDIR=" + scratch, "PATH=" + os.Getenv("PATH"), "RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), home+"/.rustup")}
	// Some tools end their help with a failure.
	out, _ := cmd.CombinedOutput()
	return string(out), nil
}

func main() {
	log.SetFlags(0)
	home, _ := os.UserHomeDir()
	folder := filepath.Join(cmp.Or(os.Getenv("CHAPERONE_TOOLS"), filepath.Join(home, ".cache", "chaperone-tools")), "flags")
	checked, all, open := 0, 0, 0
	for _, t := range readTools(toolsFile) {
		if len(os.Args) > 1 && !slices.Contains(os.Args[1:], t.name) {
			continue
		}
		help, err := t.printHelp(folder)
		options := optionsIn(help)
		if err != nil || len(options) < 3 {
			log.Fatalf("%s gave no help. Run build/flags/install.sh first.\n%v %s", t.name, err, help)
		}
		lacking := t.lacking(options)
		if checked, all, open = checked+1, all+len(options), open+len(lacking); len(lacking) > 0 {
			fmt.Printf("[%s] %s\n", t.name, strings.Join(lacking, " "))
		}
	}
	fmt.Printf("%d commands have %d options, of which %d are not accounted for.\n", checked, all, open)
	if open > 0 {
		log.Fatal("Add each to the catalog, with its role, or to those left out in build/flags/tools.txt.")
	}
}
