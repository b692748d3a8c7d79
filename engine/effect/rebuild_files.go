package effect

import (
	"path"
	"slices"
	"strings"
)

// A folder that is only likely to be a build's may hold an experiment's results or a local database. Its files decide.

// Maker is what a file's name says of where it comes from.
type Maker int

// The makers.
const (
	AnyMaker Maker = iota // a build may write it, and so may a person or a program's run
	ByBuild
	ByRun // data and documents, which a build copies at most
)

var makers = func() map[string]Maker {
	all := map[string]Maker{}
	for maker, extensions := range map[Maker]string{
		ByBuild: `js mjs cjs css map wasm ts mts cts tsbuildinfo o obj a lib so dylib dll exe pdb d rlib rmeta class jar war aar dex apk aab ipa
			pyc whl nupkg gem deb rpm vsix asar beam hi elf hex aux fls doctree ninja cmake`,
		ByRun: `csv tsv jsonl ndjson parquet feather arrow npy npz mat h5 hdf5 nc pkl pickle joblib rds rdata pt pth ckpt safetensors gguf
			db sqlite sqlite3 duckdb dump xlsx xls ods docx doc odt pptx ipynb`,
	} {
		for extension := range strings.FieldsSeq(extensions) {
			all["."+extension] = maker
		}
	}
	return all
}()

// MakerOf judges a file in a folder of [MaybeOutput] by its name.
func MakerOf(file string) Maker {
	name := strings.ToLower(path.Base(file))
	if maker := makers[path.Ext(name)]; maker != AnyMaker {
		return maker
	}
	// A site's pages and a program's modules may have any name.
	if FormatOf(name) != Code && path.Ext(name) != ".html" && hasWord(name, func(word string) bool {
		return slices.Contains([]string{"result", "results", "notes", "metrics", "measurements", "predictions", "experiment", "checkpoint", "backup"}, word)
	}) {
		return ByRun
	}
	return AnyMaker
}

// toolMarks are names that only a tool puts at the top of its folder.
var toolMarks = []string{
	"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", "build.ninja", "meson-info", "config.status", "classes", "intermediates", "maven-status",
	"_next", "Debug", "Release", "project.assets.json", ".buildinfo", "flutter_assets",
}

// IsToolsFolder reports whether a tool plainly made a folder of [MaybeOutput], given the names in it.
// What such a folder holds deep down is the tool's, whatever it looks like.
func IsToolsFolder(name string, holds func(name string) bool) bool {
	return !slices.Contains([]string{"out", "build", "bin", "dist", "target"}, name) || slices.ContainsFunc(toolMarks, holds)
}

// IsRarelyForResults reports whether people seldom keep anything but a build in a folder of this name.
func IsRarelyForResults(name string) bool { return name == "dist" || name == "target" }
