package screens

import (
	"context"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"chaperone/app/gate/facts"
	"chaperone/app/setup/workcopy"
)

// workOf judges each file as its twin in the original too, as an agent can change the copy's own list of secrets.
func (p *Places) workOf(c workcopy.Copy, into string) workcopy.Work {
	original, path := filepath.ToSlash(c.Original), filepath.ToSlash(c.Path)
	twin := func(file string) string { return original + strings.TrimPrefix(file, path) }
	inCopy, inOriginal := p.env.Gate.Exclusions(path), p.env.Gate.Exclusions(original)
	policy, disk := p.env.Gate.Policy(), facts.New().For(nil)
	return workcopy.Work{
		Original: c.Original, Path: c.Path, Into: into,
		IsSecret: func(file string) bool { return inCopy.Secret(file) || inOriginal.Secret(twin(file)) },
		IsMarked: func(file string) bool {
			return policy.MarksNotSecret(file, disk) || policy.MarksNotSecret(twin(file), disk)
		},
		IsOutput: inCopy.Output,
		Values:   p.env.Gate.SecretValues([]string{path, original}),
	}
}

// ReviewCopy says what bringing a copy's work into a branch would do. With no branch, that is the one it came from.
func (p *Places) ReviewCopy(ctx context.Context, c workcopy.Copy, into string) (workcopy.Review, error) {
	return p.workOf(c, into).Review(ctx)
}

// CopyDiff compares the two sides of a change in a review.
func (p *Places) CopyDiff(ctx context.Context, c workcopy.Copy, change workcopy.Change) (StepDiff, error) {
	if change.Submodule {
		return StepDiff{Note: "It is a submodule, which is set to another commit."}, nil
	}
	before, after, small, err := workcopy.Contents(ctx, c.Original, change)
	switch both := before + after; {
	case err != nil:
		return StepDiff{}, err
	case !small:
		return StepDiff{Note: "It is too large to show here."}, nil
	case !utf8.ValidString(both) || strings.Contains(both, "\x00"):
		return StepDiff{Note: "It is not text that can be shown here."}, nil
	case both == "":
		return StepDiff{Note: "It is empty."}, nil
	case before == after:
		return StepDiff{Note: "Only its permissions change."}, nil
	}
	return StepDiff{Diff: unified(before, after)}, nil
}

// BringBack merges the work that the review with this digest showed.
func (p *Places) BringBack(ctx context.Context, c workcopy.Copy, into, digest string) error {
	return p.workOf(c, into).Bring(ctx, digest)
}

// RemoveCopy deletes a copy, unless something in it would be lost.
func (p *Places) RemoveCopy(ctx context.Context, c workcopy.Copy, into string) error {
	return p.workOf(c, into).Remove(ctx)
}
