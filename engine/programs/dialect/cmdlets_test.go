package dialect

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

// TestCmdletsAgainstPowerShell asks real PowerShell for each cmdlet's aliases and parameters.
func TestCmdletsAgainstPowerShell(t *testing.T) {
	if _, err := exec.LookPath("pwsh"); err != nil {
		t.Skip("pwsh is absent")
	}
	var names []string
	named := map[string]cmdlet{}
	for _, c := range cmdlets {
		for _, name := range strings.Fields(c.names) {
			// A request has dozens of parameters, of which none makes it less of a request.
			if named[name] = c; strings.Contains(name, "-") && !strings.HasPrefix(c.names, "invoke-webrequest") {
				names = append(names, name)
			}
		}
	}
	run := exec.Command("pwsh", "-NoProfile", "-Command", `foreach ($c in Get-Command -ea 0 `+strings.Join(names, ",")+`) {
		Get-Alias -Definition $c.Name -ea 0 | % { "$($c.Name) alias $($_.Name) -" }
		foreach ($p in $c.Parameters.Values) {
			$at = ($p.ParameterSets.Values.Position | measure -Maximum).Maximum
			foreach ($n in @($p.Name) + $p.Aliases) { "$($c.Name) $(if ($p.SwitchParameter) { 'switch' } else { 'valued' }) $n $(if ($n -eq $p.Name) { $at } else { -1 })" }
		}
	}; exit 0`)
	run.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "DOTNET_ROOT=" + os.Getenv("DOTNET_ROOT"), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off"}
	out, err := run.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("pwsh gave nothing: %v", err)
	}
	for line := range strings.Lines(strings.ToLower(string(out))) {
		f := strings.Fields(line)
		c, sort, name := named[f[0]], f[1], f[2]
		if sort == "alias" {
			if named[name].names != c.names {
				t.Errorf("%s is an alias of %s", name, f[0])
			}
			continue
		}
		if _, valued := c.parameter(name); valued != (sort == "valued") {
			t.Errorf("-%s of %s is %s", name, f[0], sort)
		}
		// Some cmdlets give these two the position of -Path, which is tried first.
		if at, _ := strconv.Atoi(f[3]); at >= 0 && strings.Fields(c.positional + " - - -")[at] != name && name != "literalpath" && name != "outputdirectory" {
			t.Errorf("-%s of %s has position %d", name, f[0], at)
		}
	}
}
