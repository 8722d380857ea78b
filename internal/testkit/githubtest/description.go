package githubtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"gatehouse/internal/testkit/enginetest"
)

// description is the part of GitHub's OpenAPI description that the routes use.
// The whole of it would take kin-openapi many seconds to load.
var description = sync.OnceValues(func() (*openapi3.T, error) {
	content, err := os.ReadFile(enginetest.InCheckout("internal/testkit/githubtest/openapi/node_modules/@octokit/openapi/generated/api.github.com.json"))
	if err != nil {
		return nil, fmt.Errorf("GitHub's OpenAPI description is not installed, which `make openapi` does: %w", err)
	}
	type parts = map[string]map[string]json.RawMessage
	var whole struct {
		OpenAPI           string
		Info              json.RawMessage
		Paths, Components parts
	}
	if err := json.Unmarshal(content, &whole); err != nil {
		return nil, err
	}
	paths, components := parts{}, parts{}
	var keep func(into, from parts, group, name string)
	keep = func(into, from parts, group, name string) {
		if into[group] == nil {
			into[group] = map[string]json.RawMessage{}
		}
		if into[group][name] == nil {
			into[group][name] = from[group][name]
			for _, ref := range reference.FindAllSubmatch(from[group][name], -1) {
				keep(components, whole.Components, string(ref[1]), string(ref[2]))
			}
		}
	}
	for _, route := range (&Server{}).routes() {
		keep(paths, whole.Paths, route.path, strings.ToLower(route.method))
	}
	trimmed, err := json.Marshal(object{"openapi": whole.OpenAPI, "info": whole.Info, "paths": paths, "components": components})
	if err != nil {
		return nil, err
	}
	return openapi3.NewLoader().LoadFromData(trimmed)
})

var reference = regexp.MustCompile(`"#/components/(\w+)/([^"]+)"`)

// operation holds one request and its reply to the description.
type operation struct {
	*openapi3filter.RequestValidationInput
}

func operationOf(spec *openapi3.T, route route, r *http.Request) operation {
	item, values := spec.Paths.Value(route.path), map[string]string{}
	described := item.GetOperation(route.method)
	for _, parameter := range described.Parameters {
		if parameter.Value.In == openapi3.ParameterInPath {
			values[parameter.Value.Name] = r.PathValue(parameter.Value.Name)
		}
	}
	return operation{&openapi3filter.RequestValidationInput{Request: r, PathParams: values,
		Route:   &routers.Route{Spec: spec, Path: route.path, PathItem: item, Method: route.method, Operation: described},
		Options: &openapi3filter.Options{SkipSettingDefaults: true, IncludeResponseStatus: true}}}
}

// checkRequest also refuses the parameters and fields that GitHub would ignore.
func (o operation) checkRequest() error {
	r, described := o.Request, o.Route.Operation
	for name := range r.URL.Query() {
		if described.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			return fmt.Errorf("there is no parameter %q", name)
		}
	}
	if err := openapi3filter.ValidateRequest(r.Context(), o.RequestValidationInput); err != nil || described.RequestBody == nil {
		return err
	}
	content, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(content))
	var body any
	if err := errors.Join(err, json.Unmarshal(content, &body)); err != nil {
		return err
	}
	_, err = complete(described.RequestBody.Value.Content.Get(jsonType).Schema.Value, body)
	return err
}

// checkReply first fills in the many fields that a reply must have and the
// handler has no use for.
func (o operation) checkReply(reply *httptest.ResponseRecorder) error {
	described := o.Route.Operation.Responses.Status(reply.Code)
	if described == nil && reply.Code >= http.StatusBadRequest {
		return nil // any operation may refuse, whether or not it says so
	}
	if described != nil && described.Value.Content.Get(jsonType) != nil {
		var body any
		if err := json.Unmarshal(reply.Body.Bytes(), &body); err != nil {
			return err
		}
		body, err := complete(described.Value.Content.Get(jsonType).Schema.Value, body)
		if reply.Body.Reset(); err != nil {
			return err
		}
		if err := json.NewEncoder(reply.Body).Encode(body); err != nil {
			return err
		}
	}
	return openapi3filter.ValidateResponse(o.Request.Context(), &openapi3filter.ResponseValidationInput{RequestValidationInput: o.RequestValidationInput,
		Status: reply.Code, Header: reply.Header(), Body: io.NopCloser(bytes.NewReader(reply.Body.Bytes())), Options: o.Options})
}

// complete adds a placeholder for each required field that value lacks. A field
// that the schema does not have is an error.
func complete(schema *openapi3.Schema, value any) (_ any, err error) {
	if choices := slices.Concat(schema.AnyOf, schema.OneOf, schema.AllOf); len(choices) > 0 && len(schema.Properties) == 0 {
		_, isObject := value.(object)
		fits := slices.IndexFunc(choices, func(choice *openapi3.SchemaRef) bool { return isObject == choice.Value.Type.Is(openapi3.TypeObject) })
		return complete(choices[max(fits, 0)].Value, value)
	}
	switch value := value.(type) {
	case []any:
		for i := 0; i < len(value) && schema.Items != nil && err == nil; i++ {
			value[i], err = complete(schema.Items.Value, value[i])
		}
	case object:
		for name := range value {
			if schema.Properties[name] == nil {
				return nil, fmt.Errorf("there is no field %q", name)
			}
			if value[name], err = complete(schema.Properties[name].Value, value[name]); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		for _, name := range schema.Required {
			if _, given := value[name]; given {
				continue
			}
			// The description requires a few fields that it does not describe.
			if value[name] = ""; schema.Properties[name] != nil {
				value[name] = placeholder(name, schema.Properties[name].Value)
			}
		}
	}
	return value, err
}

func placeholder(name string, schema *openapi3.Schema) any {
	switch choices := slices.Concat(schema.AnyOf, schema.OneOf, schema.AllOf); {
	case schema.Nullable:
		return nil
	case len(choices) > 0:
		return placeholder(name, choices[0].Value)
	case len(schema.Enum) > 0:
		return schema.Enum[0]
	case schema.Format == "date-time", strings.HasSuffix(name, "_at"):
		return "2000-01-01T00:00:00Z"
	case schema.Type.Is(openapi3.TypeObject):
		filled, _ := complete(schema, object{}) // which has no field to be unknown
		return filled
	}
	return object{"string": "", "integer": 0, "number": 0, "boolean": false, "array": []any{}}[schema.Type.Slice()[0]]
}
