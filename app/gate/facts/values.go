package facts

import (
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
)

// Values gives what is worth hiding of a secret file. It leaves out a weak value that is also
// in the example beside the file, as anyone may read that. Of a file over 1 MiB only the start counts.
func (d *Disk) Values(file string) []effect.Value {
	dir, name := path.Split(file)
	var examples []string
	if strings.HasPrefix(name, ".env") {
		examples = []string{dir + ".env.example", dir + ".env.sample", dir + ".env.template", file + ".example"}
	}
	values, _ := d.values.get(file, stampOf(append(examples, file)...), func() ([]effect.Value, bool) {
		content, ok := startOfText(file)
		values := effect.ValuesOf(file, content)
		for _, example := range examples {
			shown, _ := startOfText(example)
			public := effect.ValuesOf(example, shown)
			values = slices.DeleteFunc(values, func(v effect.Value) bool { return v.Weak && slices.Contains(public, v) })
		}
		return values, ok
	})
	return values
}

// Passwords is [Disk.Values] for a file that is no secret, but has a password among its settings.
func (d *Disk) Passwords(file string) []effect.Value {
	values, _ := d.passwords.get(file, stampOf(file), func() ([]effect.Value, bool) {
		content, ok := startOfText(file)
		return effect.PasswordsOf(file, content), ok
	})
	return values
}

func startOfText(p string) (string, bool) {
	file := statusOf(p, true)
	if !mayHoldText(file) {
		return "", true
	}
	content, err := readStart(p, min(file.size, maxFileBytes))
	return content, err == nil
}
