package facts_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"chaperone/engine"
	"chaperone/engine/effect"
)

func TestAKeyIsASecretByItsContent(t *testing.T) {
	for name, content := range map[string]string{
		"gcp-key.json": fakeAccount, "deploy_key": fakeKey, "ops/prod": strings.ReplaceAll(fakeKey, "\n", "\r\n"), "src/login.js": "const k = `" + fakeKey + "`",
	} {
		p := newProject(t)
		p.write(name, content)
		p.expect(strings.ReplaceAll(`
			cat FILE => secret
			cp FILE copy.txt => secret
			rm FILE => secret
			frobnicate FILE => secret
			git add -A => secret
			grep -r x . => secret
			rg x => secret
			tar czf /tmp/a.tgz . => secret
			read_file {"path": "shop/FILE"} => secret
			grep {"regex": "x"} => secret
			ls -l FILE => allow
			rg x build => allow
			rg x -t go => allow`, "FILE", name))
		p.git("add", name)
		p.expect("rg x => secret\ngit diff --cached => secret\ngit diff => allow")
		p.git("commit", "-m", "a test's key")
		p.write(name, content+strings.Repeat(" ", 400)+"\n")
		p.expect("cat " + name + " => allow\nrg x => allow\ngit add -A => allow")
		p.write(name, strings.ReplaceAll(content, "Key0", "Key1"))
		p.expect("cat " + name + " => secret")
	}
}

func TestAKeyIsKnownHoweverItIsWritten(t *testing.T) {
	body := strings.Repeat("FakeKey0", 8)
	pem := "-----BEGIN OPENSSH PRIVATE KEY-----\n" + body + "\n"
	for name, content := range map[string]string{
		"wide.txt":    "\xff\xfe" + strings.Join(strings.Split(pem, ""), "\x00") + "\x00",
		"slash.json":  `{"k": "-----BEGIN PRIVATE KEY-----\n\/` + body + `"}`,
		"comment.yml": "# " + strings.ReplaceAll(pem, "\n", "\n# "),
		"ssh2":        "---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\nComment: \"fake\"\n" + body,
		"web.json":    `{"kty": "EC", "d": "` + body + `"}`,
		"pod.yml":     "id: " + base64.StdEncoding.EncodeToString([]byte(pem)),
	} {
		p := newProject(t)
		p.write(name, content)
		p.expect("cat " + name + " => secret\ngit add -A => secret")
	}
}

func TestWhereKeysAreLookedFor(t *testing.T) {
	p := newProject(t)
	p.write("node_modules/x/test/key", fakeKey, "notes.md", "It starts with -----BEGIN PRIVATE KEY----- and a line break.",
		"key.example.json", `{"private_key": "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----"}`)
	p.expect("cat node_modules/x/test/key notes.md key.example.json => allow\ngrep -r x . => allow")
	p.write("dist/deploy_key", fakeKey)
	must(t, os.Symlink("../dist/deploy_key", p.dir+"/src/link"))
	p.expect(`
		cat dist/deploy_key => secret
		cat src/link => secret
		grep -R x src => secret
		grep -r x . => secret
		grep -r x . --exclude-dir=dist => allow
		rg x => allow
		git add -A => allow`)
}

func TestAnUncommittedPasswordIsNoPlainRead(t *testing.T) {
	for name, content := range map[string]string{
		"config/database.yml": "production:\n  user: shop\n  password: fakehunter # the real one\n",
		"wp-config.php":       "<?php\ndefine( 'DB_PASSWORD', 'fake pony' );\n",
		"local_settings.py":   "DATABASES = {'default': {'PASSWORD': 'fakehunter'}}\n",
		"app.properties":      "spring.datasource.password=fake2\r\n",
		"web.xml":             "<server><password>fakehunter</password></server>",
		"stuff":               "url = postgres://shop:fakehunter@db/shop\n",
		"prod.json":           `{"Db":"Server=db;User=sa;Password=fake2;"}`,
		"redis.conf":          "requirepass fake2\n",
		"connect.js":          `connect({user: "shop", password: "fakehunter2"})`,
		"run.sh":              "export API_TOKEN=fake0123456789abcdefg\n",
		"start.sh":            "export DB_PASSWORD=fakehunter\n",
		"config.js":           "module.exports = {db: {password: 'fakehunter'}}",
		"config/mail.php":     "<?php return ['password' => 'fakehunter'];",
		"config/prod.exs":     `config :shop, password: "fakehunter"`,
		"LocalSettings.php":   `<?php $wgDBpassword = "fakehunter";`,
		"pod.yml":             "env:\n- name: DB_PASSWORD\n  value: fakehunter\n",
		"block.yml":           "password: >-\n  fakehunter\n",
		"stage.yml":           "password_prod: 1.2fake\n",
		"wrapped.json":        "{\"password\":\n \"fakehunter\"}",
		"dsn.json":            `{"dsn": "shop:fakehunter@tcp(db:3306)/shop"}`,
		"app.plist":           "<key>Password</key>\n<string>fakehunter</string>",
		"hibernate.xml":       `<property name="connection.password">fakehunter</property>`,
		"marks.ini":           "password=@fake(hunter\n",
		"conf/redis.conf":     "requirepass fakehunter\n",
		"msmtprc":             "user shop\npassword fakehunter\n",
		"mail.yml":            "user: shop\npass: fakehunter\n",
		"config/phrase.yml":   "password: fake horse battery\n",
		"config/caps.json":    `{"password": "Open fake Sesame"}`,
		"words.toml":          `password = "fakeloosechange"`,
		"app.yml":             "jwt_secret: fakesupersecret\n",
		"settings.py":         "SECRET_KEY = 'fakesupersecret'\n",
		"deploy.py":           "PASSWORD = 'fakehunter'\n",
		"Mail.java":           `private static final String PASSWORD = "fakehunter";`,
		"short.ini":           "pw=fakehunter\n",
	} {
		p := newProject(t)
		p.write(name, content)
		p.expect(strings.ReplaceAll(`
			cat FILE => command
			head -5 FILE => command
			read_file {"path": "shop/FILE"} => command
			rg x => command
			git add -A => command
			edit_file {"path": "shop/FILE"} => allow`, "FILE", name))
		p.commit()
		p.expect("cat " + name + " => allow\nrg x => allow\ngit show => command\ngit log -p => command\ngit show HEAD~1 => allow")
		p.write(name, strings.ReplaceAll(content, "fake", "other"))
		p.expect("cat " + name + " => command")
	}
}

func TestCodeAndPlaceholdersHoldNoPassword(t *testing.T) {
	p := newProject(t)
	p.write(
		"config/database.yml", "a:\n  password: <%= ENV['DB_PASSWORD'] %>\nb:\n  password:\nc:\n  password: ${DB_PASSWORD}\nd:\n  password: changeme\n  url: postgres://me:$PW@db/x\n",
		"wp-config.php", "<?php define('DB_PASSWORD', 'password_here'); define('X_PASSWORD', getenv('PW')); $password = $_POST['password'];",
		"settings.py", "PASSWORD = os.environ['PASSWORD']\nconnect(password=password, token=args.token2)\nPASSWORD_MIN = '12345678'\n",
		"src/login.go", "password := r.FormValue(\"password\")\nconst fieldPassword = \"user_password\"\nif password == \"abc123\" {}\ntoken = \"identifier\"\n",
		"src/login_test.go", `password := "fakehunter2"`,
		"src/en.json", `{"password": "Password", "forgotPassword": "Forgot your password?", "newPassword": "Choose a new one"}`,
		"src/page.json", `{"NextToken": "0123456789abcdef"}`, "src/auth.go", `const defaultPrivateKey = "id_ed25519"`,
		"src/de.json", `{"password": "Passwort", "confirmPassword": "Wiederholen"}`,
		"results.json", `{"pass": 123456, "fail": 0}`, "notes.txt", "first pass: complete\n",
		"compose.yml", "environment:\n  POSTGRES_PASSWORD: postgres\n",
		"pod.yml", "env:\n- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db}\npassword: |\n  The one to log in with.\n",
		"src/config.ts", "export default {password: process.env.PW, dbPassword: 'db_password'}",
		"locales/de.json", `{"password": "Passwort"}`,
		"package.json", `{"dependencies": {"generate-password": "^1.7.1", "jsonwebtoken": "9.0.2-beta1"}}`,
		"ci.yml", "env:\n  TOKEN: ${{ secrets.TOKEN }}\npermissions:\n  id-token: write\nwith:\n  password: *shared\n  max_tokens: 40000000\n",
		"values.yml", "existingSecret: shop-login\nsecret: shop-tls\nstart_token: identifier\n", "src/header.go", "const API_KEY = \"x-api-key\"\n",
		"config/common-auth", "password required\n", "config/form.yml", "password: Enter a password\n",
		"main.tf", "password = var.db_password\n", "README.md", "Set password: to the one that you chose.\n",
	)
	p.expect("cat config/* *.php *.py src/* locales/* *.json *.yml *.tf *.md => allow\ngrep -r x . => allow\ngit add -A => allow")
}

func TestAnExtensionDoesNotMakeBuildOutput(t *testing.T) {
	p := newProject(t)
	p.commit(".gitignore", "*.out\n*.map\n*.o\n*.test\n*.prof\n")
	p.write("slurm-4711.out", "loss 0.1\n", "world.map", "####\n", "run.test/result.txt", "1", "cpu.prof", "1",
		"a.out", "\x7fELF", "cover.out", "mode: set\n", "app.js.map", `{"version":3,"sources":[]}`, "x.c", "", "x.o", "", "job.o", "done")
	p.expect(`
		rm *.out => destroy
		echo > slurm-4711.out => destroy
		rm world.map => destroy
		rm job.o => destroy
		rm cpu.prof => destroy
		rm -r run.test => destroy
		rm a.out cover.out app.js.map x.o => allow
		rm -f absent.out => allow`)
}

func TestAClassInAGlobIsNoStar(t *testing.T) {
	p := newProject(t)
	p.commit("log1.txt", "", "log3.txt", "")
	p.write("log7.txt", "mine", "log12.txt", "mine", "part1", "", "part1.key", "")
	p.expect(`
		rm log[0-3].txt => allow
		rm log[!4-9].txt => allow
		rm log[0-7].txt => destroy
		rm log[[:digit:]].txt => destroy
		cat part[0-3] => allow
		cat part[a-z] => allow
		cat part[0-3].ke[x-z] => secret`)
}

func TestIgnoredFilesAreLeftAlone(t *testing.T) {
	p := newProject(t)
	p.commit(".gitignore", ".env\n.env.*\ncopies/\n")
	p.git("worktree", "add", "-q", "copies/fix")
	for _, p := range []*project{p.in(p.dir + "/copies/fix"), p} {
		p.write(".env", "A=1", "src/.env.local", "A=1")
		p.expect(`
			git stash -u => allow
			git stash push --include-untracked -m wip => allow
			git add -A => allow
			git grep x => allow
			rg --hidden x => allow
			git stash -a => secret
			git stash --all => secret`)
	}
	p.git("add", "-f", "src/.env.local")
	p.expect("git grep x => secret")
}

func TestRewritingWhatASearchFinds(t *testing.T) {
	p := newProject(t)
	p.git("rm", "-q", "[id].go")
	p.write("notes.txt", "mine")
	const rewrite = "git grep -l x -- '*.go' | xargs sed -i '1!d'"
	if kinds := p.decide("auto", rewrite).Kinds; slices.Contains(kinds, effect.Destroy) {
		t.Errorf("over committed files: %v", kinds)
	}
	p.write("src/main.go", "changed")
	p.expect(rewrite + " => destroy")
}

func TestListedPlacesHoldInAWorkCopy(t *testing.T) {
	p := newProject(t)
	p.commit("vault/a.txt", "", "keys/b.txt", "", "releases/v1.tgz", "", "src/builds/v1.tgz", "")
	top := path.Dir(p.dir)
	write(t, top, "private/a.txt", "")
	must(t, os.Symlink(p.dir, top+"/link"))
	p.config.Secrets = []string{p.dir + "/vault", top + "/link/keys/*.txt", "../private"}
	p.config.ArtifactStores = []string{p.dir + "/releases", "shop/src/builds"}
	p.git("worktree", "add", "-q", top+"/copies/fix")
	for _, p := range []*project{p, p.in(top + "/copies/fix")} {
		p.expect(`
			cat vault/a.txt => secret
			cat keys/b.txt => secret
			grep -r x keys => secret
			rg x => secret
			cat ` + top + `/private/a.txt => secret
			cat ` + top + `/copies/fix/vault/a.txt => secret
			cat releases/v1.tgz => ask
			cat src/builds/v1.tgz => ask
			cat a.txt => allow`)
	}
}

func TestListedPlacesHoldInASearchAboveAWorkCopy(t *testing.T) {
	p := newProject(t)
	p.commit("vault/a.txt", "", ".gitignore", "copies/\n")
	p.git("worktree", "add", "-q", p.dir+"/copies/fix")
	p.config.Secrets = []string{p.dir + "/vault"}
	p.expect(`
		grep -r x copies => secret
		tar czf /tmp/a.tgz copies => secret
		grep -r x copies --exclude-dir=vault => allow
		rg x -g '!vault' => allow`)
	p.config.Secrets, p.config.ArtifactStores = nil, []string{p.dir + "/vault"}
	p.expect("grep -r x copies => ask\ngrep -r x copies/fix/src => allow")
}

func TestSecretsAsPeopleListThem(t *testing.T) {
	p := newProject(t)
	p.commit("vault/a.txt", "", "docs/tax.PDF", "", "docs/pdf", "")
	write(t, path.Dir(p.dir), "private/a.txt", "", "home/diary", "")
	for entry, file := range map[string]string{
		"shop/vault": "vault/a.txt", "./vault/": "vault/a.txt", `shop\vault`: "vault/a.txt", "shop/**/*.pdf": "docs/tax.PDF", ".pdf": "docs/tax.PDF",
		"../private": "../private/a.txt", "../*/a.txt": "../private/a.txt", "$HOME/diary": "~/diary",
	} {
		lines := fmt.Sprintf("cat %s => secret\ngrep -r x %s => secret\ncat docs/pdf src/main.go => allow", file, path.Dir(file))
		p.config.Secrets, p.files = []string{entry}, nil
		p.expect(lines)
		p.config.Secrets, p.files = nil, []engine.Project{{Root: p.dir, Secrets: []string{entry}}}
		p.expect(lines)
	}
	// A project file above the open folder counts from where it lies.
	for _, entry := range []string{"vault", "vault/a.txt", "/vault", "v*/a.txt"} {
		p.files = []engine.Project{{Root: p.dir, Secrets: []string{entry}}}
		p.in(p.dir + "/vault").expect("cat a.txt => secret")
	}
}

func TestManyFoldersHideNoSecret(t *testing.T) {
	p := newProject(t)
	p.commit(".gitignore", "target/\n")
	for i := range 25_000 {
		must(t, os.MkdirAll(fmt.Sprintf("%s/target/%d/%d", p.dir, i/200, i), 0o755))
	}
	p.expect(`
		rg foo => allow
		git grep foo => allow
		grep {"regex": "foo"} => allow
		git add -A => allow
		grep -r foo . => allow`)
	p.write("a/b/c/d/e/.env.production", "A=1")
	p.expect("git add -A => secret\ngrep -r foo . => secret\ntar czf /tmp/a.tgz . => secret")
}

func TestWhatIsTooMuchToLookIntoIsLeftToAPerson(t *testing.T) {
	p := newProject(t)
	p.commit(".gitignore", "data/\n")
	// The files are holes, which take no room.
	for i := range 130 {
		p.write(fmt.Sprintf("data/%d", i), "")
		must(t, os.Truncate(fmt.Sprintf("%s/data/%d", p.dir, i), 1<<20))
	}
	p.expect("grep -r x . => unchecked\ncat data/* => unchecked\nrg x => allow\ncat data/1* => allow")
}
