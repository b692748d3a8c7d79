package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

const module = "chaperone/"

// source reads from this module's files what reflection cannot see: the
// constants of a string type and the names of parameters.
type source struct {
	root  string
	decls map[string][]ast.Decl // by import path
	errs  []error
}

func newSource(root string) *source {
	return &source{root: root, decls: map[string][]ast.Decl{}}
}

func (s *source) declarations(importPath string) []ast.Decl {
	dir, ours := strings.CutPrefix(importPath, module)
	if decls, read := s.decls[importPath]; read || !ours {
		return decls
	}
	names, _ := filepath.Glob(filepath.Join(s.root, dir, "*.go"))
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			s.errs = append(s.errs, err)
			continue
		}
		s.decls[importPath] = append(s.decls[importPath], file.Decls...)
	}
	return s.decls[importPath]
}

// constants returns the quoted values of the string constants of type t.
func (s *source) constants(t reflect.Type) []string {
	var values []string
	for _, decl := range s.declarations(t.PkgPath()) {
		group, ok := decl.(*ast.GenDecl)
		if !ok || group.Tok != token.CONST {
			continue
		}
		for _, spec := range group.Specs {
			spec := spec.(*ast.ValueSpec)
			if !isName(spec.Type, t.Name()) {
				continue
			}
			for _, value := range spec.Values {
				if lit, ok := value.(*ast.BasicLit); ok && lit.Kind == token.STRING && !slices.Contains(values, lit.Value) {
					values = append(values, lit.Value)
				}
			}
		}
	}
	return values
}

// parameters returns the names of all parameters of a method of *owner.
func (s *source) parameters(owner reflect.Type, method string) []string {
	var names []string
	for _, decl := range s.declarations(owner.PkgPath()) {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Recv == nil || fn.Name.Name != method {
			continue
		}
		if star, ok := fn.Recv.List[0].Type.(*ast.StarExpr); ok && isName(star.X, owner.Name()) {
			for _, field := range fn.Type.Params.List {
				for _, name := range field.Names {
					names = append(names, name.Name)
				}
			}
		}
	}
	return names
}

func isName(expr ast.Expr, name string) bool {
	ident, ok := expr.(*ast.Ident)
	return ok && ident.Name == name
}
