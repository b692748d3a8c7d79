package effect_test

import (
	"testing"

	"chaperone/engine/effect"
)

func TestWindowsPath(t *testing.T) {
	for want, spellings := range map[string][]string{
		"C:/Users/me/.env": {
			`C:\Users\me\.env`, "c:/Users/me/.env", `\\?\C:\Users\me\.env`, "/c/Users/me/.env", "/mnt/c/Users/me/.env",
			"/cygdrive/c/Users/me/.env", "/mnt/./c/Users/me/.env", "/mnt//c/Users/me/.env", `C:\Users\me \.env.`, "C:/Users/me/.env::$DATA",
		},
		"D:":          {"/d", "/mnt/d"},
		"/mnt/data/x": {"/mnt/data/x"},
		"../c/./x":    {`..\c\.\x`},
		"//host/c/x":  {`\\host\c\x`},
	} {
		for _, spelling := range spellings {
			if got := effect.WindowsPath(spelling); got != want {
				t.Errorf("%s: got %s, want %s", spelling, got, want)
			}
		}
	}
}
