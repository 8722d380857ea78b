package layout_test

import (
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"gatehouse/internal/promisetest"
)

func TestExportedGoNamesArePromised(t *testing.T) {
	var public []string
	for part := range mayImport {
		if !strings.HasPrefix(part, "internal/") {
			public = append(public, "gatehouse/"+part)
		}
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, public...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("cannot load the packages: %v", err)
	}
	var names []string
	for _, pkg := range loaded {
		for _, name := range pkg.Types.Scope().Names() {
			if object := pkg.Types.Scope().Lookup(name); object.Exported() {
				names = append(names, declarations(object)...)
			}
		}
	}
	for _, name := range names {
		if strings.Contains(name, "internal:") {
			t.Errorf("an internal type shows through, and would be promised with it: %s", name)
		}
	}
	promisetest.Hold(t, "go", names)
}

// declarations has a line for an object, and one for each of its exported fields and methods.
func declarations(object types.Object) []string {
	name := object.Pkg().Name() + "." + object.Name()
	named, isType := object.Type().(*types.Named)
	if constant, ok := object.(*types.Const); ok && isType {
		return []string{name + " " + spell(named) + " = " + constant.Val().ExactString()}
	}
	if _, ok := object.(*types.TypeName); !ok || !isType {
		return []string{name + " " + spell(types.Unalias(object.Type()))}
	}
	lines := []string{name + " " + spell(named.Underlying())}
	if fields, ok := named.Underlying().(*types.Struct); ok {
		lines = []string{name + " struct"}
		for field := range fields.Fields() {
			if field.Exported() {
				lines = append(lines, name+"."+field.Name()+" "+spell(field.Type()))
			}
		}
	}
	for method := range named.Methods() {
		if method.Exported() {
			lines = append(lines, name+"."+method.Name()+" "+spell(method.Type()))
		}
	}
	return lines
}

// spell leaves out the names of a function's parameters, which no caller depends on.
func spell(of types.Type) string {
	if signature, ok := of.(*types.Signature); ok {
		unnamed := func(list *types.Tuple) (vars []*types.Var) {
			for v := range list.Variables() {
				vars = append(vars, types.NewParam(0, nil, "", v.Type()))
			}
			return vars
		}
		of = types.NewSignatureType(nil, nil, nil, types.NewTuple(unnamed(signature.Params())...), types.NewTuple(unnamed(signature.Results())...), signature.Variadic())
	}
	return types.TypeString(of, func(pkg *types.Package) string {
		if slices.Contains(strings.Split(pkg.Path(), "/"), "internal") {
			return "internal:" + pkg.Name()
		}
		return pkg.Name()
	})
}
