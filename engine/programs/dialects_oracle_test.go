//go:build unix

package programs_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"chaperone/app/gate/facts"
	"chaperone/engine/effect"
	"chaperone/engine/programs"
	"chaperone/engine/shell"
)

// TestOtherShellsWritesAreForeseen runs real PowerShell and fish. Each script names only files in a scratch folder, which is also its home.
func TestOtherShellsWritesAreForeseen(t *testing.T) {
	for program, scripts := range map[string][]string{
		"pwsh": {
			`echo hi > ~/x; "a" *>> 'y z'; 1 2> e`, `Set-Content -Value hi -Enc utf8 -Pa:x; Add-Content "d\y" 1`, `'a' | Out-File -Width 80 x; 'b' | Tee-Object -FilePath y`,
			`$n = 'x'; ni "$n.txt"; New-Item d -Name y -ItemType File`, `cd d; Copy-Item ..\a.txt; Move-Item -Destination x ../b.txt`,
			`Rename-Item d/c.txt x; clc 'a*'`, `del a.txt, b.txt`, `gci -Recurse -Filter C.* | Remove-Item`, `ri -r d`, `Copy-Item d e -Recurse`,
			"Set-Content `\n (Join-Path d 'it''s') \"a`\"; ni no\" <# ni no #> # ni no", `if ($true) { cd d } else { ni no }; ni x`, `iex "ni x"; & 'ni' “y”`,
			`[IO.File]::WriteAllText("$HOME/x", 'a'); [IO.File]::Copy("$HOME/a.txt", "$HOME/y")`, "@'\n'; ni no\n'@ > x", `gi a.txt | Export-Csv x; Compress-Archive d y.zip`,
		},
		"fish": {
			`echo hi > ~/x; echo a 2>> 'y z' &> e`, `set n x; touch $n.{a,b} "$n c"`, `cd d; and rm c.txt; or touch no`, `for f in *.txt; mv $f d; end`,
			`if false; cd d; else if true; touch x; end`, `echo 'a\'; touch no' >? x\ y`, `begin; echo (touch x); end > y`,
		},
	} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil || testing.Short() {
				t.Skipf("%s is absent, or the run is short", program)
			}
			for _, script := range scripts {
				s := newScratch(t)
				for _, name := range []string{"a.txt", "b.txt", "d/c.txt"} {
					if err := errors.Join(os.MkdirAll(s.dir+"/d", 0o700), os.WriteFile(s.dir+"/"+name, []byte(name), 0o600)); err != nil {
						t.Fatal(err)
					}
				}
				foreseen := programs.Analyze(script, shell.Env{Shell: program, Dir: s.dir, Home: s.dir, Roots: []string{s.dir}}, facts.New().For(nil))[0].Files
				before, own := contents(t, s.dir), t.TempDir()
				run := exec.Command(program, "-c", script)
				run.Dir, run.Env = s.dir, []string{
					"HOME=" + s.dir, "XDG_CACHE_HOME=" + own, "XDG_CONFIG_HOME=" + own, "XDG_DATA_HOME=" + own, "PATH=" + os.Getenv("PATH"),
					"DOTNET_ROOT=" + os.Getenv("DOTNET_ROOT"), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off",
				}
				out, err := run.CombinedOutput()
				after := contents(t, s.dir)
				if err != nil || maps.Equal(before, after) {
					t.Errorf("%s changed nothing or failed: %v %s", script, err, out)
				}
				for _, file := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
					if before[file] != after[file] && !slices.ContainsFunc(foreseen, func(a effect.Access) bool {
						return a.Op.Writes() && (a.Path == file || a.Deep && effect.Within(file, a.Path))
					}) {
						t.Errorf("%s: the change of %s was not foreseen", script, path.Base(file))
					}
				}
			}
		})
	}
}

// contents gives each file beneath dir a text that is never empty.
func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(p string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(p)
		files[p] = "holds " + string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
