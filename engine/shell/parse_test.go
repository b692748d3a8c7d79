package shell

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// samePlainTree reports whether the line is plain, and fails unless both parsers then agree.
func samePlainTree(t *testing.T, line string) bool {
	t.Helper()
	parser := newPlainParser()
	got := parser.parse(line)
	if got == nil {
		return false
	}
	if want, err := parseAny(line); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%q: the trees differ (%v)", line, err)
	}
	return true
}

var plainLines = []string{
	"ls", "git log --format=%h -5 HEAD~1..@", `go test ./... -run "A|B" 2>&1 | tail -5 && echo 'a "b"' || true`,
	"a | b | c && d | e || f && g", "cat *.go > out 2>/dev/null more", `echo >&2 "x" >'a b'`,
}

func TestPlainLinesGiveTheFullParsersTree(t *testing.T) {
	for _, line := range plainLines {
		if !samePlainTree(t, line) {
			t.Errorf("%q was left to the full parser", line)
		}
	}
	pieces := strings.Split(`a,go,./x,-v,2,12,*,~,=,x=1,x+=1,@,%,|,||,&&,&,|&,;,>,>>,>&,2>,2>&1,<,(,),{,},[,],[[,!,#,",',"a b",'a b',"",$,`+
		`if,then,elif,else,fi,for,in,do,done,while,until,case,esac,select,time,coproc,function,let,declare,export,local,nameref,readonly,typeset,@test,end`, ",")
	random, plain := rand.New(rand.NewPCG(1, 2)), 0
	for range 100_000 {
		line := []string{"", "a ", "a b "}[random.IntN(3)]
		for range 1 + random.IntN(4) {
			line += pieces[random.IntN(len(pieces))] + []string{" ", " ", " ", ""}[random.IntN(4)]
		}
		if samePlainTree(t, line) {
			plain++
		}
	}
	if plain < 10_000 {
		t.Errorf("only %d lines were plain", plain)
	}
}

func FuzzPlainParser(f *testing.F) {
	for _, line := range plainLines {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) { samePlainTree(t, line) })
}
