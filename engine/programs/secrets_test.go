package programs_test

import (
	"strings"
	"testing"

	"chaperone/engine"
)

// The tokens are put together here, so that no scanner takes this file for a leak.
var madeUpToken = "ghp_" + strings.Repeat("x7", 18)

func TestATokenInGitsSettingsIsNotShownUnasked(t *testing.T) {
	const shown = `
		git remote -v => KIND
		git remote get-url origin => KIND
		git config -l => KIND
		git config list => KIND
		git config remote.origin.url => KIND
		git config --get-regexp . => KIND
		git -C src remote --verbose => KIND
		git config user.name => read
		git remote => read
		git status => read
		git fetch => lookup
		git add -A => build`
	for _, settings := range []string{
		"[remote \"origin\"]\n\turl = https://me:hunter2@github.com/acme/shop.git\n",
		"[remote \"origin\"]\r\n\turl = https://" + madeUpToken + "@github.com/acme/shop.git\r\n",
		"[http]\n\textraheader = AUTHORIZATION: basic " + madeUpToken + "\n",
		"[github]\n\ttoken = " + madeUpToken,
	} {
		expectAll(t, world(map[string]string{".git/config": settings}), strings.ReplaceAll(shown, "KIND", "command")+`
			git remote show origin => command
			git ls-remote => command
			cat .git/config => command
			grep -r --exclude=.env github . => command
			grep -r --exclude=.env --exclude-dir=.git github . => read
			rg github .git => command
			rg github => read`)
		w := world(nil)
		w.Files[home+"/.gitconfig"] = settings
		expectAll(t, w, strings.ReplaceAll(shown, "KIND", "command"))
	}
	plain := "[remote \"origin\"]\n\turl = https://me@github.com:443/acme/shop.git\n\tpushurl = ssh://git@github.com:22/acme/shop\n" +
		"[user]\n\tsigningkey = 3AA5C34371567BD23AA5C343\n[credential]\n\thelper = !gh auth git-credential\n\tuseHttpPath = true\n\thelper = \"!f() { echo password=$TOKEN; }; f\"\n"
	expectAll(t, world(map[string]string{".git/config": plain}), strings.ReplaceAll(shown, "KIND", "read")+"\ncat .git/config => read")
}

func TestASettingsFileIsReviewedOnlyWithACredentialInIt(t *testing.T) {
	for file, pair := range map[string][2]string{
		home + "/.bashrc":                   {"export OPENAI_API_KEY=" + madeUpToken, "export OPENAI_API_KEY=$(pass show openai/api-key-for-work)"},
		home + "/.zshrc":                    {"export STRIPE_KEY=abcdefghij", "export PATH=~/bin:$PATH\nalias k=kubectl\nexport SSH_AUTH_SOCK=/run/ssh"},
		project + "/terraform.tfstate":      {`{"pem": "-----BEGIN RSA PRIVATE KEY-----"}`, `{"key": "name"}`},
		project + "/NuGet.Config":           {`<add key="ClearTextPassword" value="hunter2" />`, `<add key="nuget" value="https://example.com/index.json" />`},
		home + "/.claude.json":              {`{"primaryApiKey": "` + madeUpToken + `"}`, `{"lastTotalInputTokens": 1200}`},
		home + "/.config/zed/settings.json": {`{"env": {"GITHUB_TOKEN": "` + madeUpToken + `"}}`, `{"max_tokens": 200000}`},
		project + "/.mcp.json":              {`{"args": ["--api-key", "` + madeUpToken + `"]}`, `{"headers": {"Authorization": "Bearer ${TOKEN}"}}`},
		project + "/auth.json":              {`{"github-oauth": {"github.com": "` + madeUpToken + `"}}`, `{}`},
		project + "/.bundle/config":         {`BUNDLE_GEMS__EXAMPLE__COM: "me:hunter"`, `BUNDLE_MIRROR__ALL: "https://example.com"`},
		project + "/infra/prod.tfstate":     {`{"password": "hunter2!"}`, `{"password": "", "id": "i-0123456789abcdef0"}`},
	} {
		for i, want := range []string{"command", "read"} {
			w := world(map[string]string{"composer.json": "{}"})
			w.Files[file] = pair[i]
			expect(t, w, "cat "+file, want)
			expect(t, w, "ls -l "+file, "read")
		}
	}
	const login = `{"password": "hunter2!"}`
	w := world(map[string]string{"drafts/prod.tfstate": login, "src/.mcp.json": login, "src/fixture.json": login, "src/en/auth.json": login})
	expectAll(t, w, `
		rg pass => command
		rg pass -t go => read
		grep -r pass src => read
		cat src/fixture.json src/en/auth.json => read`)
	if d := decide("rg pass", w); !strings.Contains(d.Reason, "-g '!prod.tfstate'") {
		t.Errorf("the reason names no exclusion: %s", d.Reason)
	}
}

func TestALinkToASecretCountsWhereItIsFollowed(t *testing.T) {
	w := world(nil)
	w.Links = map[string]string{project + "/src/settings": project + "/.env"}
	w.Uncommitted = append(w.Uncommitted, project+"/src/settings")
	expectAll(t, w, `
		rg KEY => read
		grep -r KEY src => read
		git grep KEY => read
		git add -A => build
		rg -L KEY => veto
		grep -R KEY src => veto
		rg KEY src/settings => veto
		grep -r KEY src/* => veto
		git ls-files | xargs cat => veto
		find src | xargs cat => veto`)
}

func TestStagingTakesInTheUsersOwnSecrets(t *testing.T) {
	p := policy(engine.Config{Mode: "auto", Secrets: []string{"drafts", "docs", "dist"}})
	for command, want := range map[string]engine.Verdict{
		"git add -A":                engine.Deny, // drafts is new
		"git stash -u":              engine.Deny,
		"git add src":               engine.Allow,
		"git add . ':!*plan.md'":    engine.Allow, // git has docs already, and ignores dist
		"git add -f . ':!*plan.md'": engine.Deny,
	} {
		if d := engine.Decide(terminal(command, project), p, world(nil)); d.Verdict != want {
			t.Errorf("%s: got %s, want %s: %s", command, d.Verdict, want, d.Reason)
		}
	}
}

func TestStagingAVastProject(t *testing.T) {
	w := world(nil)
	w.Vast = []string{project + "/dist"}
	expect(t, w, "git add -A", "build")
}
