package main

import (
	"slices"
	"testing"
)

func TestTheOptionsThatTheCatalogLacks(t *testing.T) {
	const help = `Usage: pytest [options]
  -h, --help            show this text
  -q, --quiet           say less
  -z N, --new-size=N    as with --other, but
                        --wrapped is no option here
      --[no-]new-look   switch it
  --new-log[=<file>]
  --pdb                 start the debugger
`
	tools := readTools("# A comment.\n[pytest]\nwaits: --pdb\n")
	want := []string{"-z|--new-size=N", "--new-look|--no-new-look", "--new-log=?file"}
	if got := tools[0].lacking(optionsIn(help)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryCheckedToolIsInTheCatalog(t *testing.T) {
	for _, tool := range readTools(toolsFile) {
		if len(tool.entries()) == 0 {
			t.Errorf("the catalog lacks %s", tool.name)
		}
	}
}
