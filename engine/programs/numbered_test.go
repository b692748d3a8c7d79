package programs_test

import "testing"

func TestLineNumbersFromASearch(t *testing.T) {
	expectAll(t, world(nil), `
		n=$(grep -n main README.md | head -1 | cut -d: -f1); sed -n "$n,$((n+20))p" README.md => read
		n=$(grep -n main README.md | cut -d: -f2); echo $((n+20)) => command
		n=$(grep -n -A1 main README.md | cut -d: -f1); echo $((n+20)) => command
		n=$(grep -n main src/*.go | cut -d: -f1); echo $((n+20)) => command
		n=$(grep -n main README.md | tail -c 9 | cut -d: -f1); echo $((n+20)) => command
	`)
}
