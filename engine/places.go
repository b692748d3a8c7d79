package engine

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"chaperone/engine/effect"
)

// places is what one part's files come to. Each string is a reason, or empty.
type places struct {
	secret, checkout, protected string
	// doubt is why the part may show a secret, and steering the protected file that it names to a program of unknown effect.
	doubt, steering string
	// artifact is the store that the part points into.
	artifact string
}

// survey adds to a part the kinds that follow from its files, and finds the places that they lie in.
func (j *judge) survey(part *effect.Part) places {
	var found places
	if part.Veto != "" {
		found.secret = Sentence(part.Veto)
	}
	kinds := append(make([]effect.Kind, 0, 8), part.Kinds...)
	for i, a := range part.Files {
		if a.Op == effect.OpList {
			continue
		}
		if a.Path == "" {
			kinds = append(kinds, unresolvedKinds(a.Op)...)
			// The folder is unknown, but the name can still be a secret's.
			if name := path.Clean("/" + strings.Trim(a.Written, `"'`)); j.finderFor(name).secrecy(name) == secret {
				found.secret = cmp.Or(found.secret, secretReason(a.Written))
			}
			continue
		}
		resolved := j.realPath(a)
		kinds = append(kinds, j.kindsOf(part, a, resolved)...)
		if found.secret == "" && !j.startsFromExample(part, i) {
			exposed := j.exposure(a, resolved, slices.Contains(part.Kinds, effect.Command))
			found.secret, part.Unchecked = exposed.secret, cmp.Or(part.Unchecked, exposed.unchecked)
			if exposed.doubt != "" && exposed.doubt != found.doubt {
				kinds, found.doubt = append(kinds, effect.Command), exposed.doubt
				part.Notes = append(slices.Clip(part.Notes), exposed.doubt)
			}
		}
		if j.mode.bypass {
			continue
		}
		if dir := j.checkoutOf(a, resolved); dir != "" && found.checkout == "" {
			found.checkout = fmt.Sprintf("%s is a protected checkout. Work in the copy instead.", dir)
		}
		if a.Op.Writes() && found.protected == "" {
			if p := j.protectedPath(a, resolved); p != "" {
				found.protected = fmt.Sprintf("%s steers your tools, so only you can approve a change to it.", j.show(p))
			}
		}
		if a.Op == effect.OpMention && found.steering == "" && !j.onlyReads() && !j.facts.Stat(resolved).Dir {
			if p := j.protectedPath(a, resolved); p != "" {
				found.steering = fmt.Sprintf("%s steers your tools, and this may change it.", j.show(p))
			}
		}
		found.artifact = cmp.Or(found.artifact, j.storeOf(a, resolved))
	}
	if part.Kinds = tidyKinds(kinds); j.remote() {
		j.surveyRemote(part, &found)
	}
	return found
}

func secretReason(name string) string {
	return name + " is a secret, which no agent may read or change."
}

// exposure is what an access may lay open. Each string is a reason, or empty.
type exposure struct {
	// secret denies the access in every mode, unchecked leaves it to a person, and doubt makes it a command.
	secret, unchecked, doubt string
}

// exposure takes a program of unknown effect to read what is named to it, as containment hides no file for a password in it.
func (j *judge) exposure(a effect.Access, resolved string, unknown bool) exposure {
	if reason := j.secretOrOwn(a, resolved); reason != "" || j.remote() {
		return exposure{secret: reason}
	}
	if a.Changes != nil {
		return j.gitExposure(*a.Changes, resolved)
	}
	var found exposure
	switch beneath := j.lookBeneath(a, resolved); {
	case len(beneath.secrets) > 0:
		found.secret = j.secretsReason(a, resolved, beneath.secrets)
	case beneath.vast:
		found.unchecked = j.show(resolved) + " holds too many files to check for secrets, so name the folders that you need"
	case j.credentialIn(resolved, a.Op) == effect.Unread:
		found.unchecked = "the call names more or longer files than can be checked for secrets"
	case a.Op == effect.OpRead, a.Op == effect.OpMention && unknown:
		if file := j.credentialShown(a, resolved, beneath.suspects); file != "" {
			found.doubt = j.show(file) + " seems to hold a token or password, which this may show."
			if a.Filter != nil && a.Filter.Hint != "" && file != resolved {
				found.doubt += " To avoid that, add " + strings.ReplaceAll(a.Filter.Hint, "%s", path.Base(file)) + "."
			}
		}
	}
	return found
}

// secretOrOwn gives the reason why the path itself is denied in every mode.
func (j *judge) secretOrOwn(a effect.Access, resolved string) string {
	if j.isSecret(a.Path, a.Op) && (resolved == j.facts.Resolve(a.Path) || j.finderFor(a.Path).secrecy(a.Path) != notSecret) {
		if j.finderFor(a.Path).secrecy(a.Path) == notSecret {
			return j.show(a.Path) + " holds a private key, which no agent may read or change."
		}
		return secretReason(j.show(a.Path))
	}
	if resolved != a.Path && j.isSecret(resolved, a.Op) || a.Op == effect.OpMention && isCredentialFolder(strings.ToLower(resolved)) {
		return secretReason(j.show(resolved))
	}
	if a.Op.Writes() || a.Op == effect.OpMention {
		for _, own := range j.policy.machine.OwnState {
			if effect.Within(a.Path, own) || effect.Within(resolved, own) || a.Op.Writes() && j.reaches(a, resolved, own, true) {
				return j.show(own) + " is Chaperone's own state, which no agent may change."
			}
		}
	}
	return ""
}

// secretsReason names the secrets beneath a folder, and how to leave them out.
func (j *judge) secretsReason(a effect.Access, dir string, secrets []string) string {
	var names, exclusions []string
	for _, file := range secrets {
		names = append(names, j.show(file))
		if a.Filter != nil && a.Filter.Hint != "" {
			exclusions = append(exclusions, strings.ReplaceAll(a.Filter.Hint, "%s", path.Base(file)))
		}
	}
	reason := fmt.Sprintf("This would touch secrets beneath %s: %s.", j.show(dir), strings.Join(names, ", "))
	if len(exclusions) > 0 {
		slices.Sort(exclusions)
		return reason + " Add " + strings.Join(slices.Compact(exclusions), " ") + " and try again."
	}
	return reason + " Name the files that you need instead."
}

// withinAnyForm is [effect.Within] for a folder that the user typed, whose
// accents may be composed otherwise than on the disk.
func withinAnyForm(p, dir string) bool {
	return effect.Within(norm.NFC.String(p), norm.NFC.String(dir))
}

// checkoutOf returns the protected checkout that an access touches.
func (j *judge) checkoutOf(a effect.Access, resolved string) string {
	if !a.Deep && len(j.policy.checkouts) == 0 && len(j.roots) == 1 && resolved == j.roots[0].real {
		return "" // A copy's own folder is no part of its checkout, even if it is nested there.
	}
	for _, dir := range j.protectedCheckouts() {
		if withinAnyForm(resolved, dir) && !j.inNestedCopy(resolved, dir) || j.reaches(a, resolved, dir, true) {
			return dir
		}
	}
	return ""
}

// protectedCheckouts gives those that the user lists, and the main checkout of each root that is a work copy.
func (j *judge) protectedCheckouts() []string {
	if j.checkouts == nil {
		j.checkouts = make([]string, 0, len(j.policy.checkouts)+1)
		for _, dir := range j.policy.checkouts {
			j.checkouts = append(j.checkouts, j.facts.Resolve(dir))
		}
		for _, r := range j.roots {
			// A root with a .git folder of its own is no linked worktree, which is quicker to see.
			if j.facts.Stat(r.real + "/.git").Dir {
				continue
			}
			if main := j.repo(r.real).Main; main != "" {
				j.checkouts = append(j.checkouts, main)
			}
		}
	}
	return j.checkouts
}

// inNestedCopy reports whether a path in a checkout belongs to a workspace that
// is a copy nested there, and not merely one of the checkout's own folders.
func (j *judge) inNestedCopy(p, checkout string) bool {
	return slices.ContainsFunc(j.roots, func(r root) bool {
		if rel, nested := effect.Below(r.real, checkout); !nested || rel == "" {
			return false
		}
		switch repo := j.repo(r.real); {
		case repo.Root == "":
			return effect.Within(p, r.real)
		case effect.Within(checkout, repo.Root):
			return effect.Within(p, r.real) && j.facts.Ignored(r.real)
		default:
			return effect.Within(p, repo.Root)
		}
	})
}

// storeOf returns the artifact store that an access points into.
func (j *judge) storeOf(a effect.Access, resolved string) string {
	var copies []effect.Repo
	if a.Deep && len(j.policy.stores) > 0 {
		copies = j.copiesBeneath(resolved)
	}
	for _, store := range j.policy.stores {
		dirs := j.storeFolders(store)
		for _, dir := range dirs {
			// A store of the main checkout is one in each of its work copies too.
			if repo := j.repo(resolved); repo.Main != "" && !effect.Within(j.facts.Resolve(dir), repo.Root) {
				dirs = append(dirs, moved(j.facts.Resolve(dir), repo.Main, repo.Root))
			}
			for _, repo := range copies {
				dirs = append(dirs, moved(j.facts.Resolve(dir), repo.Main, repo.Root))
			}
		}
		for _, dir := range dirs {
			dir = j.facts.Resolve(dir)
			if withinAnyForm(resolved, dir) {
				return j.show(dir)
			}
			if entry := j.facts.Stat(dir); (entry.Exists || entry.Unseen) && j.reaches(a, resolved, dir, true) && j.picksFrom(a, resolved, dir) {
				return j.show(dir)
			}
		}
	}
	return ""
}

// storeFolders gives the folders that an artifact store's entry may mean in this workspace.
func (j *judge) storeFolders(store string) []string {
	var dirs []string
	if effect.IsAbs(store) {
		dirs = append(dirs, store)
	}
	for _, r := range j.roots {
		dirs = append(dirs, placesFrom(r.real, store)...)
		if repo := j.repo(r.real); repo.Main != "" {
			dirs = append(dirs, placesFrom(moved(r.real, repo.Root, repo.Main), store)...)
		}
	}
	return dirs
}

// placesFrom gives the folders that a store's entry may mean in a project. As in
// .gitignore, "/releases" counts from its root. As in Zed, "shop/releases" may begin with the root's name.
func placesFrom(root, store string) []string {
	places := []string{path.Join(root, store)}
	if rest, named := strings.CutPrefix(store, path.Base(root)+"/"); named {
		places = append(places, path.Join(root, rest))
	}
	return places
}
