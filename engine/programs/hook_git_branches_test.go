package programs_test

import "testing"

func TestABranchThatIsNamedLikeAFile(t *testing.T) {
	expectAll(t, world(map[string]string{
		".git/refs/heads/next.js": "", ".git/packed-refs": "0123 refs/heads/src/vue.js\n0123 refs/remotes/origin/ann/node.js\n0123 refs/heads/notes.txt\n", "fix/a.js": "",
	}), `
		git checkout next.js => build
		git checkout src/vue.js => build
		git checkout ann/node.js => build
		git checkout vue.js => destroy
		git checkout fix/b.js => destroy
		git checkout notes.txt => destroy
		git checkout -- next.js => destroy
	`)
}
