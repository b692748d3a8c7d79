package engine

import (
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
)

// gitExposure judges what a git command in dir prints of the files that git keeps.
func (j *judge) gitExposure(changes effect.Changes, dir string) exposure {
	finder := j.finderFor(dir)
	versions, complete := j.facts.Shown(dir, changes, finder)
	if changes.Commits {
		return j.commitExposure(versions, complete)
	}
	var found exposure
	var secrets, exclusions []string
	for _, v := range versions {
		if v.Skipped {
			found.doubt = "Git would print more files than can be checked for keys and passwords. To avoid that, name fewer commits or files."
			continue
		}
		switch j.graveness(finder, v) {
		case effect.PrivateKey:
			if name := j.show(v.Path); len(secrets) < maxNamed && !slices.Contains(secrets, name) {
				secrets, exclusions = append(secrets, name), append(exclusions, "':!*"+path.Base(v.Path)+"'")
			}
		case effect.Unread:
			complete = false
		case effect.Password:
			found.doubt = j.show(v.Path) + " seems to hold a key or password, which git may print."
		case effect.NoCredential:
		}
	}
	switch {
	case changes.Guessed && (len(secrets) > 0 || !complete):
		found.doubt = "Which commits git prints is known only when the command runs, and some may hold a secret."
	case len(secrets) > 0:
		found.secret = "Git would print secrets: " + strings.Join(secrets, ", ") + ". Add " + strings.Join(exclusions, " ") + " after a -- and try again."
	case !complete:
		found.unchecked = "git would print more than can be checked for secrets, so name fewer commits or files"
	}
	return found
}

// commitExposure keeps a key from becoming a committed one, which may be read.
func (j *judge) commitExposure(versions []effect.Version, complete bool) (found exposure) {
	for _, v := range versions {
		if !v.Uncommitted {
			continue
		}
		switch j.credentialIn(v.Path, effect.OpRead) {
		case effect.PrivateKey:
			found.secret = j.show(v.Path) + " holds a private key, which this would commit. Name the other files instead."
		case effect.Password:
			found.doubt = j.show(v.Path) + " seems to hold a token or password, which this would commit."
		case effect.Unread:
			complete = false
		case effect.NoCredential:
		}
	}
	if !complete {
		found.unchecked = "git would commit more than can be checked for secrets"
	}
	return found
}

// graveness ranks a version: PrivateKey for any secret, and Password for what is only not a plain read.
func (j *judge) graveness(finder secretFinder, v effect.Version) effect.Credential {
	if v.Uncommitted {
		if j.isSecret(v.Path, effect.OpRead) {
			return effect.PrivateKey
		}
		return j.credentialIn(v.Path, effect.OpRead)
	}
	switch named := finder.secrecy(v.Path); {
	case j.markedNotSecret(v.Path):
		return effect.NoCredential
	case named >= secretIfFile:
		return effect.PrivateKey
	case v.Stored == effect.NoCredential || v.Stored == effect.Unread || named == secretIfKey || j.facts.Ignored(v.Path):
		// A file that git now ignores was committed by mistake.
		return v.Stored
	case named == secretIfLocal || isSettingsFile(strings.ToLower(v.Path)):
		return effect.Password
	case j.isTestData(v.Path) || v.Stored == effect.Password && effect.IsExample(strings.ToLower(path.Base(v.Path))):
		return effect.NoCredential
	}
	return effect.Password
}

// isTestData reports whether a file is a test, or lies in one of its repository's folders of tests or of others' code.
func (j *judge) isTestData(p string) bool {
	rel, inside := effect.Below(path.Dir(p), j.repo(p).Root)
	return effect.IsTestFile(p) ||
		inside && slices.ContainsFunc(strings.Split(rel, "/"), func(name string) bool { return effect.IsTestFolder(name) || name == "vendor" })
}
