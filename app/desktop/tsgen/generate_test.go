package main

import (
	"reflect"
	"strings"
	"testing"

	"chaperone/app/desktop/bridge"
	"chaperone/app/desktop/screens"
	"chaperone/app/service"
)

const root = "../../.."

func TestEveryScreenHasTypes(t *testing.T) {
	text, err := generate(root, bridge.Methods(screens.New(nil, service.Options{}).Screens()...))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`setCell: ($name: string, $kind: effect.Kind, $verdict: engine.Verdict): Pending<screens.Proposal> => call("Modes.SetCell", [$name, $kind, $verdict])`,
		`askForNetwork: ($id: number)`, // without its context
		`detail: ($id: string): Pending<screens.AskDetail | null>`,
		`type Verdict = "allow" | "review" | "ask" | "deny";`,
		`"cells": Partial<globalThis.Record<effect.Kind, engine.Verdict>>;`,
		`"parts"?: Array<engine.PartDecision>;`,
		`"since": string;`,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("missing: %s", want)
		}
	}
}

func TestATypeWithoutJSONIsRefused(t *testing.T) {
	if _, err := generate(root, nil, reflect.TypeFor[struct{ Done chan bool }]()); err == nil {
		t.Error("no error")
	}
}
