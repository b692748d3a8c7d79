package programs_test

import (
	"strings"
	"testing"

	"chaperone/engine"
)

func TestEditingInPlaceLosesWhatGitDoesNotHave(t *testing.T) {
	for _, form := range []string{
		"sed -i '1!d' FILE", "sed -i s/a/b/ FILE", "sed -Ei -e 1q FILE", "sed --in-place 2,9d FILE", "sed -i '' 1d FILE", "sed 1d FILE -i",
		"yq -i '{}' FILE", "yq e -i '.a = 1' FILE", "yq -y --in-place .a FILE", "jaq -i .a FILE", "tomlq -i .a FILE",
		"perl -i -ne 'print if 0' FILE", "perl -0777 -pi -e 's/.*//s' FILE", "ruby -i -ne 1 FILE",
		"gawk -i inplace 0 FILE", "awk --include=inplace 0 FILE", `gawk '@include "inplace"; 0' FILE`,
		"head -1 FILE | sponge FILE", "sort -u -o FILE FILE", "head -1 FILE > /tmp/t && mv /tmp/t FILE",
		"sd a b FILE", "mlr -I head FILE", "dasel delete --file=FILE a", "printf '1d\\nw\\n' | ed -s FILE", "vim -es -c %d -c wq FILE",
		"echo FILE | xargs sed -i 1d", "find FILE -exec sed -i 1d {} +", "for f in FILE; do sed -i 1d $f; done",
	} {
		expect(t, world(nil), strings.ReplaceAll(form, "FILE", "notes.txt"), "destroy")
		committed := strings.ReplaceAll(form, "FILE", "README.md")
		if d := engine.Decide(terminal(committed, project), autonomous, world(nil)); d.Verdict != engine.Allow {
			t.Errorf("%s: %s %v", committed, d.Verdict, d.Kinds)
		}
	}
	expectAll(t, world(nil), `
		sed -i.bak 1d notes.txt => edit
		sed -i.bak 1d README.md && rm README.md.bak => edit
		sed -i.bak 1d notes.txt && rm notes.txt.bak => destroy
		for n in 1 2; do sed -i.bak 1d notes.txt; done => destroy
		grep -rl a drafts | xargs sed -i 1d => destroy
		gofmt -w drafts/plan.md => edit build
	`)
}

func TestARenameAcrossCommittedFilesIsAnEdit(t *testing.T) {
	expectAll(t, world(nil), `
		grep -rl old . --include='*.go' | xargs sed -i s/old/new/ => edit
		git grep -l old -- src | xargs sed -i s/old/new/ => edit
		rg -l old | xargs sed -i s/old/new/ => destroy
	`)
}
