//go:build real && linux

package e2e

import "testing"

func TestMain(m *testing.M) { Main(m) }
