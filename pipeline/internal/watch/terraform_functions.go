package watch

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// textFunctions take texts and numbers. Those that cut a text at places of their own choosing cannot take a gap.
var textFunctions = map[string]struct {
	function.Function
	takesGaps bool
}{
	"lower": {stdlib.LowerFunc, true}, "upper": {stdlib.UpperFunc, true}, "title": {stdlib.TitleFunc, true},
	"trim": {stdlib.TrimFunc, true}, "trimspace": {stdlib.TrimSpaceFunc, true}, "chomp": {stdlib.ChompFunc, true},
	"trimprefix": {stdlib.TrimPrefixFunc, true}, "trimsuffix": {stdlib.TrimSuffixFunc, true},
	"format": {stdlib.FormatFunc, true}, "replace": {stdlib.ReplaceFunc, true},
	"split": {stdlib.SplitFunc, false}, "substr": {stdlib.SubstrFunc, false}, "csvdecode": {stdlib.CSVDecodeFunc, false},
	"regex": {stdlib.RegexFunc, false}, "regexall": {stdlib.RegexAllFunc, false},
}

// neverAPath matches the functions whose result is a number, a truth, a hash or an address.
var neverAPath = regexp.MustCompile(`md5|sha\d|^(base64(encode|gzip)|bcrypt|uuid.*|cidr.*|length|can|contains|index|min|max|sum|abs|ceil|floor|` +
	`range|tonumber|tobool|alltrue|anytrue|startswith|endswith|strcontains|(plan)?timestamp|formatdate|timeadd|urlencode)$`)

func (m *module) function(call *hclsyntax.FunctionCallExpr, s *scope) value {
	name := strings.TrimPrefix(call.Name, "core::")
	args := m.evalAll(s, call.Args...)
	if call.ExpandFinal && len(args) > 0 {
		args = append(args[:len(args)-1], m.expand(args[len(args)-1])...)
	}
	arg := func(i int) value { return nth(args, i) }
	c := byTerraform(name+"()", placeOf(call.Range()))
	if m.terragrunt != nil {
		if result, known := m.terragruntFunction(name, args, c); known {
			return result
		}
	}
	switch name {
	case "file":
		return m.contents(arg(0), c)
	case "fileexists", "filebase64", "filebase64sha256", "filebase64sha512", "filemd5", "filesha1", "filesha256", "filesha512":
		for _, file := range arg(0).texts() {
			m.addPath(m.root, file, c)
		}
		return unknownName
	case "fileset":
		return m.fileset(arg(0), arg(1), c)
	case "templatefile":
		return m.templates(arg(0), arg(1), c)
	case "templatestring":
		return m.templateStrings(arg(0), arg(1), c)
	case "abspath":
		return m.mapTexts(arg(0), func(name string) string { return absolute(m.root, name) })
	case "dirname":
		return m.mapTexts(arg(0), dirName)
	case "basename":
		return m.mapTexts(arg(0), baseName)
	case "pathexpand", "tostring", "tomap", "sensitive", "nonsensitive", "ephemeralasnull":
		return arg(0)
	case "try", "coalesce", "coalescelist":
		return m.union(args...)
	case "lookup":
		return m.union(m.get(arg(0), arg(1).keys()...), arg(2))
	case "element", "one":
		return m.items(arg(0))
	case "tolist", "values", "compact", "distinct", "sort", "reverse", "slice", "matchkeys":
		return anyOf(m.items(arg(0)))
	case "concat":
		return anyOf(m.items(m.union(args...)))
	case "flatten":
		return anyOf(m.flatten(arg(0)))
	case "toset", "setunion", "setintersection", "setsubtract":
		return m.toSet(m.union(args...))
	case "setproduct":
		for i := range args {
			args[i] = m.items(args[i])
		}
		return anyOf(listOf(args...))
	case "merge":
		return looseMap(m.entries(m.union(args...))...)
	case "keys":
		return anyOf(m.get(m.iterator(arg(0)), "key"))
	case "zipmap":
		return looseMap(keyed(m.items(arg(0)), m.items(arg(1)), place{})...)
	case "join":
		if len(args) > 2 {
			return m.join(anyOf(m.items(m.union(args[1:]...))), arg(0))
		}
		return m.join(arg(1), arg(0))
	case "formatlist":
		for i := range args {
			args[i] = m.flatten(args[i])
		}
		return anyOf(m.apply("format", args, nil))
	case "jsondecode", "yamldecode":
		return m.decode(arg(0))
	case "jsonencode", "yamlencode":
		return m.encode(arg(0))
	}
	if _, ok := textFunctions[name]; ok {
		return m.apply(name, args, nil)
	}
	if neverAPath.MatchString(name) {
		return unknownName
	}
	if strings.HasPrefix(name, "provider::") {
		for _, s := range m.leaves(m.union(args...)).texts() {
			m.mention(m.root, s, c, inValue)
		}
	}
	return m.derived(m.union(args...), someText)
}

// expand turns "list..." into arguments.
func (m *module) expand(list value) (args []value) {
	if len(list) != 1 || list[0].collection == nil || list[0].loose {
		return slices.Repeat([]value{m.items(list)}, 3) // which fills the fixed arguments of any function
	}
	for _, e := range list[0].entries {
		args = append(args, e.value)
	}
	return args
}

// toSet keys each text by itself, as for_each does. It can still be indexed like a list.
func (m *module) toSet(v value) value {
	var entries []entry
	for _, o := range m.items(v) {
		key := o.text
		if o.collection != nil {
			key = someName
		}
		entries = append(entries, entry{key: key, value: value{o}})
	}
	return value{{collection: &collection{entries: entries, loose: true, set: true}}}
}

// apply calls one of the textFunctions with each choice of its arguments.
func (m *module) apply(name string, args []value, chosen []string) value {
	if !m.descend() {
		return unknown
	}
	defer m.ascend()
	if len(chosen) < len(args) {
		var results []value
		for _, s := range args[len(chosen)].keys() {
			results = append(results, m.apply(name, args, append(slices.Clip(chosen), s)))
		}
		return m.union(results...)
	}
	if result, ok := m.applyTo(name, chosen); ok {
		return fromCty(result)
	}
	gap := someName
	if all := strings.Join(chosen, ""); strings.ContainsAny(all, someText+"/") {
		gap = someText
	}
	return m.derived(m.union(args...), gap)
}

var (
	wideVerb  = regexp.MustCompile(`%[^a-zA-Z%]*\d{4}`)
	otherVerb = regexp.MustCompile(`%[-+#0-9.]*(\[\d+\])?[a-zA-Z]`)
)

func (m *module) applyTo(name string, texts []string) (cty.Value, bool) {
	f := textFunctions[name]
	all := strings.Join(texts, "")
	work := 10 + len(all)/8
	switch {
	case len(texts) == 0, hasGap(all) && !f.takesGaps:
		return cty.NilVal, false
	case name == "format" && wideVerb.MatchString(texts[0]):
		return cty.NilVal, false
	case name == "format":
		work *= 1 + strings.Count(texts[0], "%")/8
		if hasGap(all) { // a gap is no number
			texts = append([]string{otherVerb.ReplaceAllString(texts[0], "%${1}s")}, texts[1:]...)
		}
	case len(texts) > 1 && hasGap(texts[1]):
		return cty.NilVal, false
	case name == "replace" && len(texts) == 3:
		work += len(texts[0]) * len(texts[2]) / bytesPerWork
		if search := texts[1]; len(search) > 1 && search[0] == '/' && search[len(search)-1] == '/' {
			f.Function = stdlib.RegexReplaceFunc
			texts = []string{texts[0], search[1 : len(search)-1], texts[2]}
		}
	}
	if !m.spend(work) {
		return cty.NilVal, false
	}
	args := make([]cty.Value, len(texts))
	for i, s := range texts {
		args[i] = cty.StringVal(s)
		if _, err := strconv.Atoi(s); err == nil && name == "substr" && i > 0 {
			args[i], _ = convert.Convert(args[i], cty.Number)
		}
	}
	result, err := f.Call(args)
	return result, err == nil
}

// encode is a text for each path among the data, which is all of it that matters here.
func (m *module) encode(data value) value {
	encoded := value{{text: someText}}
	for _, s := range m.leaves(data).texts() {
		if escapes(s) {
			encoded = append(encoded, option{text: someText + ` "` + s + `"`})
		}
	}
	return encoded
}
