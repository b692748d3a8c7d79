package effect

import (
	"path"
	"slices"
	"strings"
)

// Format is what a file's extension says of its content.
type Format int

// The formats.
const (
	AnyFormat Format = iota // settings, or anything else
	Code                    // a program's source
	Prose                   // documents and markup
	Records                 // tables and logs, which can be very long
	Binary
)

var formats = func() map[string]Format {
	all := map[string]Format{}
	for format, extensions := range map[Format]string{
		Code: `c h cc cpp cxx hpp hh m mm cs fs vb go rs zig java kt kts scala groovy clj swift dart py pyi rb php pl pm lua r jl
			js jsx mjs cjs ts tsx mts cts vue svelte astro ex exs erl hs ml nim sh bash zsh fish ps1 bat cmd sql proto graphql s d`,
		Prose:   `md mdx rst adoc tex html htm css scss less svg po pot snap`,
		Records: `csv tsv jsonl ndjson log out lock sum map`,
		Binary: `png jpg jpeg gif webp ico bmp tif tiff avif pdf mp3 mp4 mov wav ogg flac webm ttf otf woff woff2
			zip gz tgz bz2 xz zst 7z jar whl o obj a so dylib dll exe class pyc rlib rmeta wasm parquet npy npz pt safetensors`,
	} {
		for extension := range strings.FieldsSeq(extensions) {
			all["."+extension] = format
		}
	}
	return all
}()

// FormatOf judges a path by its extension.
func FormatOf(p string) Format { return formats[strings.ToLower(path.Ext(p))] }

// HasTellingName reports whether a file is named as those are in which people keep keys and passwords.
// Such a name makes no secret. It says which files to look into where there are too many to look into all.
func HasTellingName(p string) bool {
	dir, name := path.Split(p)
	name = strings.ToLower(name)
	extension := path.Ext(name)
	folder := strings.ToLower(path.Base(dir))
	switch formats[extension] {
	case Prose, Binary:
		return false
	case Code:
		keepsSettings := slices.Contains([]string{".php", ".py", ".rb", ".js", ".cjs", ".mjs", ".ts", ".exs", ".lua"}, extension)
		if keepsSettings && (folder == "config" || folder == "conf" || folder == "settings" && extension == ".py") {
			return true
		}
		return hasWord(name, func(word string) bool {
			return word == "secrets" || word == "credentials" || word == "creds" || keepsSettings &&
				(slices.Contains([]string{"config", "configuration", "conf", "database", "db", "env", "knexfile"}, word) || strings.HasSuffix(word, "settings"))
		})
	case AnyFormat, Records:
	}
	switch folder {
	case "config", "conf", "settings", "secrets", "keys", "credentials":
		return true
	}
	return hasWord(name, func(word string) bool {
		switch word {
		case "secret", "secrets", "credential", "credentials", "creds", "password", "passwords", "token", "account", "adminsdk", "rsa", "ed25519", "private", "sa",
			"config", "conf", "cfg", "cnf", "ini", "properties", "settings", "appsettings", "application", "database", "env", "local", "compose":
			return true
		}
		// Google Cloud names an account's key after the project and the first 12 digits of the key's ID.
		return strings.HasSuffix(word, "key") || strings.HasSuffix(word, "keys") ||
			extension == ".json" && len(word) == 12 && strings.Trim(word, "0123456789abcdef") == ""
	})
}

// IsTestFolder reports whether a name is that of a folder of tests or their data.
func IsTestFolder(name string) bool {
	return slices.Contains([]string{"test", "tests", "__tests__", "spec", "testdata", "fixtures", "__fixtures__"}, name)
}

var languages = strings.Fields(`ar bg ca cs da de el en es fa fi fr he hi hu id it ja ko nb nl no pl pt ro ru sk sv th tr uk vi zh`)

// isNamedForLanguage reports whether a file is named as translations are: de.json, pt-BR.json, messages_fr.json, strings.xml.
func isNamedForLanguage(p string) bool {
	name := strings.ToLower(path.Base(p))
	return name == "strings.xml" || slices.Contains([]string{".json", ".arb", ".resx"}, path.Ext(name)) &&
		hasWord(name, func(word string) bool { return slices.Contains(languages, word) })
}

// IsExample reports whether a lower-case file name says that the file is one to copy and fill in.
func IsExample(name string) bool {
	return hasWord(name, func(word string) bool {
		return slices.Contains([]string{"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema"}, word)
	})
}

// hasWord reports whether one of the words between a name's dots, dashes, underscores and spaces passes a test.
func hasWord(name string, test func(word string) bool) bool {
	for name != "" {
		end := 0
		for end < len(name) && name[end] != '.' && name[end] != '-' && name[end] != '_' && name[end] != ' ' {
			end++
		}
		if test(name[:end]) {
			return true
		}
		name = name[min(end+1, len(name)):]
	}
	return false
}
