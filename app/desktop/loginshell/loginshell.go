// Package loginshell gives a program that the desktop started the variables that the
// user sets in their shell's own files. Their values are neither logged nor stored.
package loginshell

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Patience is how long [Adopt] should wait for one run of the shell.
const Patience = 4 * time.Second

// needed matches the variables that Chaperone reads: the path, providers' keys, proxies,
// certificates, and the folders of package managers' caches. Those that place Zed's
// settings are left out, as Zed too has found its folders before it asks the shell.
var needed = regexp.MustCompile(`^(PATH|\w+_API_KEY|(?i:(all|https?|no)_proxy)|SSL_CERT_(FILE|DIR)|` +
	`GOPATH|(CARGO|GRADLE_USER|PNPM|COMPOSER)_HOME|NUGET_PACKAGES|BUN_INSTALL|(?i:\w*cache(_(dir|folder|home|path))?))$`)

// Adopt sets the needed variables, and those named, as the user's login shell has them in
// the home folder. It takes at most twice patience. With an error, nothing has changed.
//
// It must run before C libraries start threads that read the environment.
func Adopt(patience time.Duration, named ...string) error {
	shell := cmp.Or(os.Getenv("SHELL"), "/bin/sh")
	variables, err := read(shell, true, patience)
	if err != nil {
		// The files for a terminal may wait for one, or start another program in the shell's place.
		if variables, err = read(shell, false, patience); err != nil {
			return err
		}
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		if name == "PATH" {
			value = joinPaths(value, os.Getenv(name))
		}
		if needed.MatchString(name) || name != "" && slices.Contains(named, name) {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return err
}

// joinPaths keeps the desktop's folders after the shell's, as /etc/profile may start the list anew.
func joinPaths(first, second string) string {
	var folders []string
	for _, folder := range slices.Concat(filepath.SplitList(first), filepath.SplitList(second)) {
		if filepath.IsAbs(folder) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return strings.Join(folders, string(os.PathListSeparator))
}

// script means the same to every shell. It prints the variables between two marks, apart from what the shell's files print.
const script = `/bin/sh -c 'printf "\000` + mark + `\000"; /usr/bin/env -0; printf "` + mark + `\000"'`

const mark = "chaperone-variables"

// maxOutput bounds what is read of a shell whose files print without end.
const maxOutput = 8 << 20

var errNoAnswer = errors.New("the login shell did not give its variables")

func read(shell string, interactive bool, patience time.Duration) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	cmd := exec.CommandContext(ctx, shell, "-l")
	if name := filepath.Base(shell); name == "csh" || name == "tcsh" {
		// These take -l only by itself.
		cmd.Args = []string{"-" + name}
	}
	if interactive {
		cmd.Args = append(cmd.Args, "-i")
	}
	cmd.Args, cmd.Dir = append(cmd.Args, "-c", script), os.Getenv("HOME")
	detach(cmd)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	// What the shell has started may keep the pipe open, and the shell may be slow to exit.
	context.AfterFunc(ctx, func() { out.Close() })
	defer func() {
		go func() {
			_ = cmd.Wait()
			cancel()
		}()
	}()
	var variables []string
	fields, begun := bufio.NewReader(io.LimitReader(out, maxOutput)), false
	for {
		field, err := fields.ReadString(0)
		switch field = strings.TrimSuffix(field, "\x00"); {
		case err != nil:
			return nil, errNoAnswer
		case field == mark && begun:
			return variables, nil
		case field == mark:
			begun = true
		case begun:
			variables = append(variables, field)
		}
	}
}
