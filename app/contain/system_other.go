//go:build !linux && !darwin

package contain

import "chaperone/engine/effect"

var errNoSandbox = obstacle{cause: "Chaperone cannot contain commands on this system."}

func findSandbox() (string, error) { return "", errNoSandbox }

func accountHome() string { return "" }

func likeZed(string, []string) ([]string, error) { return nil, errNoSandbox }

func diagnose(string) error { return errNoSandbox }

func run(terms, string, []string) (int, error) { return 0, errNoSandbox }

func runStage(string, []string) (int, error) { return 0, errNoSandbox }

func canWrite(string) bool { return false }

func tidy(effect.Enclosure, string) {}
