package facts_test

import (
	"os"
	"path"
	"strings"
	"testing"
)

const inARemoteProject = `
	ls -la src => allow
	git status --short => allow
	git log --oneline -5 => allow
	git diff --stat => allow
	mkdir -p src/new => allow
	echo hi 2>/dev/null => allow
	find . -name '*.go' => allow
	read_file {"path": "shop/src/main.go"} => allow
	read_file {"path": "shop/package.json"} => allow
	edit_file {"path": "shop/src/main.go"} => allow
	list_directory {"path": "shop"} => allow
	grep {"regex": "token"} => allow
	grep {"regex": "token", "include_pattern": "**/*.go"} => allow

	go test ./... => command
	git commit -m x => command
	git remote -v => command
	git checkout Makefile => destroy
	write_file {"path": "shop/src/main.go"} => destroy
	delete_path {"path": "shop/src/main.go"} => destroy

	grep -r token . => unchecked
	rg token => unchecked
	git grep token => unchecked
	git add . => unchecked
	git diff => unchecked
	git log -p => unchecked
	make test => unchecked
	npm test => unchecked
	./build/make.sh => unchecked
	cat a.txt => unchecked
	cat * => unchecked
	for f in src/*; do cat "$f"; done => unchecked
	find . -name '*.txt' | xargs cat => unchecked
	echo x > a.txt => unchecked
	rm -rf dist => unchecked
	tar czf /tmp/a.tgz . => unchecked
	git -C ../other status => unchecked
	delete_path {"path": "shop/src"} => unchecked
	read_file {"path": "shop/gcp-key.json"} => unchecked
	read_file {"path": "shop/config/database.yml"} => unchecked
	read_file {"path": "shop/.npmrc"} => unchecked
	read_file {"path": "/etc/hosts"} => unchecked
	grep {"regex": ".", "include_pattern": "**/deploy_key"} => unchecked

	cat .env => secret
	read_file {"path": "shop/tls.pem"} => secret`

func TestARootThatIsNotHereIsRemote(t *testing.T) {
	p := newProject(t)
	p = p.in(path.Dir(p.dir) + "/far/shop")
	p.expect(strings.ReplaceAll(inARemoteProject, "\n\n", "\n"))
	for _, call := range []string{"cat a.txt", "make test", "go test ./..."} {
		if reason := p.decide("auto", call).Reason; !strings.Contains(reason, "not on this computer") {
			t.Errorf("%s: %s", call, reason)
		}
	}
	p.config.Secrets = []string{"vault"}
	p.expect(`
		grep {"regex": "token"} => unchecked
		read_file {"path": "shop/vault/a.txt"} => secret`)
}

func TestLocalFilesDoNotAnswerForRemoteOnes(t *testing.T) {
	p := newProject(t)
	p.commit("Makefile", "test:\n\tgo test ./...\n", "tls.pem", "-----BEGIN CERTIFICATE-----")
	must(t, os.Symlink(".env", p.dir+"/package.json"))
	p.remote = true
	p.expect(strings.ReplaceAll(inARemoteProject, "\n\n", "\n"))
}
