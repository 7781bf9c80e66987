package codex

import (
	"strings"

	"github.com/tidwall/gjson"
)

// strictSchema makes every property required and forbids others, as the API demands. What fits the
// result fits the original. The order of the properties is kept, since the model writes them in it.
func strictSchema(schema gjson.Result) string {
	if !schema.IsObject() {
		return schema.Raw
	}
	var members []string
	for key, value := range schema.ForEach {
		switch key.Str {
		case "required", "additionalProperties":
		case "items":
			members = append(members, key.Raw+":"+strictSchema(value))
		case "properties":
			var names, properties []string
			for name, property := range value.ForEach {
				names, properties = append(names, name.Raw), append(properties, name.Raw+":"+strictSchema(property))
			}
			members = append(members, `"properties":{`+strings.Join(properties, ",")+`}`,
				`"required":[`+strings.Join(names, ",")+`]`, `"additionalProperties":false`)
		default:
			members = append(members, key.Raw+":"+value.Raw)
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}
