package wire

import "github.com/tidwall/gjson"

// Arguments returns the names of the arguments that each tool on offer takes.
func (r *Request) Arguments() map[string][]string {
	all := map[string][]string{}
	var read func(tools gjson.Result)
	read = func(tools gjson.Result) {
		for _, tool := range items(tools) {
			read(tool.Get("functionDeclarations"))
			if inner := tool.Get("function"); inner.IsObject() {
				tool = inner
			}
			for _, schema := range []string{"input_schema", "parameters", "parametersJsonSchema"} {
				name := tool.Get("name").Str
				all[name] = append(all[name], names(tool.Get(schema+".properties.@keys"))...)
			}
		}
	}
	read(gjson.Get(r.body, "tools"))
	return all
}
