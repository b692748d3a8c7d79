package boundary

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A fileKind is a name that people give to files without spelling a path.
type fileKind struct {
	name string
	// said matches the words, and holds the paths within a project.
	said, holds func() *regexp.Regexp
}

func newKind(name, said, holds string) fileKind {
	return fileKind{name, compiled(`^(?:` + said + `)(?: (?:files?|folders?|dirs?|director(?:y|ies)))?$`), compiled(holds)}
}

var fileKinds = []fileKind{
	newKind("the tests", `(?:unit |integration |e2e )?(?:tests?|specs)(?: suite| cases| code)?`,
		`(?:^|[/_.-])(?:tests?|specs?|e2e|testdata|testing|fixtures|snapshots|conftest|cypress)(?:$|[/_.-])|(?:tests?|spec)\.(?:java|kt|cs|swift|php|scala)$|\.feature$`),
	newKind("the docs", `docs?|documentation`, `(?:^|/)(?:docs?|documentation|man)(?:$|/)|\.(?:mdx?|rst|adoc)$|(?:^|/)readme`),
	newKind("the migrations", `(?:database |db |sql )?migrations?`, `migrat|(?:^|/)(?:alembic|flyway|liquibase|drizzle)(?:$|/)`),
	newKind("the README", `readme`, `(?:^|/)readme[^/]*$`),
	newKind("the changelog", `change ?log`, `(?:^|/)(?:changelog|changes|news|history)(?:\.(?:md|rst|txt))?$`),
	newKind("the lock files", `lock ?files?`, `[.-]lock(?:b|file|\.json|\.ya?ml|\.hcl)?$|(?:^|/)(?:go\.sum|npm-shrinkwrap\.json|package\.resolved)$`),
	newKind("the CI files", `ci(?: config(?:uration)?| workflows?| pipelines?)?|github (?:actions|workflows)`,
		`(?:^|/)(?:\.github|\.circleci|\.buildkite|\.?ci|jenkinsfile)(?:$|/)|(?:gitlab-ci|travis|pipelines|drone|woodpecker)\.ya?ml$`),
	newKind("the vendored code", `vendor(?:ed)?(?: code)?`, `(?:^|/)(?:vendor|vendored|third[_-]party|node_modules)(?:$|/)`),
}

var (
	determiners = compiled(`^(?:(?:anything|files?|code|any|all|of|in|inside|within|under|to|with|on|the|my|our|your|existing|current) )*`)
	// spelled matches a path, a glob, a dot file, or a name with an extension that code does not use for a field.
	spelled = compiled(`^(?:[\pL\d_.~@+%:-]*[/%][\pL\d_.~@+%/-]*|\.[\w.-]+|makefile|dockerfile|gemfile|justfile|license|node_modules|` +
		`[\pL\d_.-]+\.(?:go|mod|sum|rs|py|rb|[cm]?[jt]sx?|vue|svelte|java|kts?|cs|csproj|swift|php|c|h|cc|cpp|hpp|sh|sql|proto|tf|s?css|html|mdx?|rst|txt|jsonc?|ya?ml|toml|xml|ini|cfg|lock|csv|gradle))$`)
	namedPlace = compiled(`^(?:(\S+) (?:folder|dir|directory|files?)|(?:folder|dir|directory|file) (\S+))$`)
	folderName = compiled(`^([\pL\d_.-]+) (?:folder|dir|directory)$`)
	pointing   = wordSet(`this that these those other same whole entire parent root home project working source main new old a one each every and/or`)
)

// pathNamed gives the entry of [Scope.Paths] that a noun phrase stands for, or "" if it names no files.
func pathNamed(object string) string {
	object = strings.NewReplacer(`"`, "", "'", "", "“", "", "”", "", `\`, "/").Replace(object)
	object = determiners().ReplaceAllString(object, "")
	for _, kind := range fileKinds {
		if kind.said().MatchString(object) {
			return kind.name
		}
	}
	name := object
	if m := namedPlace().FindStringSubmatch(object); m != nil {
		name = m[1] + m[2]
	}
	if pointing()[name] || strings.Contains(name, "..") || strings.Contains(name, "//") || !spelled().MatchString(name) && !folderName().MatchString(object) {
		return ""
	}
	// Without more to go by, "client/server" may be two things as well as one path.
	if a, b, two := strings.Cut(name, "/"); two && name == object && !strings.ContainsAny(name, ".%~") && a != "" && b != "" && !strings.Contains(b, "/") && !commonFolders()[a] {
		return ""
	}
	return strings.TrimPrefix(strings.TrimPrefix(strings.ReplaceAll(name, star, "*"), "@"), "./")
}

var commonFolders = wordSet(`src lib app apps pkg cmd internal packages crates services modules db config scripts public static assets vendor`)

// star stands for the "*" of a glob while a sentence is folded, which drops the stars of emphasis.
const star = "%"

var (
	starred = compiled(`\S*\*\S*`)
	globby  = compiled(`/|\.\w`)
	// mention is how Zed writes a file that the user points at.
	mention = compiled(`\[@[^\]]*\]\(file://([^)%#?]*)\)`)
)

func keepPaths(sentence string) string {
	if strings.Contains(sentence, "](file:") {
		sentence = mention().ReplaceAllString(sentence, "$1")
	}
	if !strings.Contains(sentence, "*") {
		return sentence
	}
	return starred().ReplaceAllStringFunc(sentence, func(word string) string {
		bare := strings.TrimRight(word, ".,;!")
		if !globby().MatchString(bare) || strings.HasPrefix(bare, "**") && strings.HasSuffix(bare, "**") && !strings.HasPrefix(bare, "**/") {
			return word
		}
		return strings.ReplaceAll(word, "*", star)
	})
}

func foldPath(p string) string { return fold(strings.ReplaceAll(p, "*", "_")) }

// location is a file's path, folded. Outside the workspace it has no root.
type location struct{ whole, root, below string }

// is reports whether the file is, or lies in, what a name stands for. A name that
// forbids counts at any depth; one that permits a folder counts only from the project's root.
func (at location) is(name string, permits bool) bool {
	if i := slices.IndexFunc(fileKinds, func(kind fileKind) bool { return kind.name == name }); i >= 0 {
		return fileKinds[i].holds().MatchString(at.below)
	}
	under := func(pattern, file string) bool {
		pattern = strings.TrimSuffix(pattern, "/")
		return doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file)
	}
	inProject := path.Join(at.root, at.below)
	switch {
	case strings.HasPrefix(name, "~/"):
		return under("**"+name[1:], strings.TrimPrefix(at.whole, "/"))
	case under(name, at.whole):
		return true
	case permits && (strings.Contains(name, "/") || !strings.Contains(name, ".")):
		return at.root != "" && (under(strings.TrimPrefix(name, "/"), at.below) || under(name, inProject))
	case at.root == "":
		return !permits && under("**/"+name, strings.TrimPrefix(at.whole, "/"))
	}
	return under("**/"+strings.TrimPrefix(name, "/"), inProject) || !permits && name[0] == '.' && strings.HasSuffix(at.below, name)
}

// mentions reports whether the input of an unknown program or tool speaks of one of the paths.
func mentions(input string, names []string) bool {
	input = fold(input)
	return slices.ContainsFunc(names, func(name string) bool {
		if kind, ok := strings.CutPrefix(name, "the "); ok {
			name, _, _ = strings.Cut(strings.ToLower(kind), " ")
			name = strings.TrimSuffix(strings.TrimSuffix(name, "s"), "ion")
		}
		return slices.ContainsFunc(strings.Split(name, "*"), func(piece string) bool {
			piece = strings.Trim(piece, "/~")
			return piece != "" && strings.Contains(input, path.Base(piece))
		})
	})
}
