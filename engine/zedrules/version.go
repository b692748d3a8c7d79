package zedrules

import (
	"cmp"
	"fmt"
)

// Version is a release of Zed. The zero value stands for today's.
type Version struct{ Major, Minor int }

// ParseVersion reads Zed's user agent, such as "Zed/1.30.0+stable.1.abc (linux; x86_64)".
// For any other text it returns the zero Version.
func ParseVersion(userAgent string) Version {
	var v Version
	if _, err := fmt.Sscanf(userAgent, "Zed/%d.%d", &v.Major, &v.Minor); err != nil {
		return Version{}
	}
	return v
}

// Before reports whether v is known to be older than the given release.
func (v Version) Before(major, minor int) bool {
	return v != Version{} && cmp.Or(cmp.Compare(v.Major, major), cmp.Compare(v.Minor, minor)) < 0
}

// lenient reports whether this Zed takes variables and substitutions, and leaves
// assignments out of the text that its rules match.
func (v Version) lenient() bool { return v.Before(0, 229) }

// In returns the rules as the given release applies them.
func (s *Set) In(v Version) *Set {
	if v.lenient() == s.version.lenient() {
		return s
	}
	other := *s
	other.version = v
	return &other
}
