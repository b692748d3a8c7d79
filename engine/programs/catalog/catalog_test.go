package catalog

import "testing"

// BenchmarkIndex is what the first lookup of a process costs.
func BenchmarkIndex(b *testing.B) {
	for b.Loop() {
		index.root, index.sections = Node{}, nil
		buildIndex()
	}
}
