package secrets

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gatehouse/warehouse/result"
)

// MaskRun masks a run, and changes nothing in one without a secret. before, which may be nil, is a run that has been
// masked: the series that it has in the same places are not looked at again.
//
// Series that differ in nothing but a secret stay apart: in the run's order, the second gets ***2, and so on.
func MaskRun(run, before *result.Run) {
	known := learnt().with(run.Environment)
	run.Environment, _ = known.names.maskMap(run.Environment)
	for _, text := range []*string{&run.ID, &run.Suite, &run.Branch, &run.Testbed, &run.Job, &run.Host} {
		*text = known.names.mask(*text)
	}
	known.names.maskAll(reflect.ValueOf(run.Devices))
	known.names.maskAll(reflect.ValueOf(run.Conditions))
	for i, reading := range run.Telemetry {
		run.Telemetry[i].Source = known.names.mask(reading.Source)
	}
	rivals := Rivals{}
	for i := range run.Results {
		res := &run.Results[i]
		if res.Message != "" {
			res.Message = known.with(res.Params).output.mask(res.Message)
		}
		res.Disturbed, res.Curve.Axis = known.output.mask(res.Disturbed), known.names.mask(res.Curve.Axis)
		res.Unit, res.Restates = known.names.mask(res.Unit), known.names.mask(res.Restates)
		if before == nil || i >= len(before.Results) || !res.Shares(&before.Results[i].Series) {
			known.names.maskSeries(&res.Series, rivals)
		}
	}
}

// with adds the secrets that some entries hold.
func (known knowledge) with(entries map[string]string) knowledge {
	for name, value := range entries {
		if holds(name, value) && !isPlain(value) {
			known = knowledge{slices.Concat(known.names, spellings(value)), slices.Concat(known.output, spellings(value))}
		}
	}
	return known
}

// Rivals keeps apart what differs in nothing but a secret. It lists the texts as they were, by what they are when masked.
type Rivals map[string][]string

// numbering returns what turns *** into ***2 for the second of the rivals, and so on.
func (r Rivals) numbering(was, is string) func(string) string {
	if !slices.Contains(r[is], was) {
		r[is] = append(r[is], was)
	}
	place := slices.Index(r[is], was)
	if place == 0 {
		return strings.Clone
	}
	return strings.NewReplacer(Masked, Masked+strconv.Itoa(place+1)).Replace
}

// MaskValue masks what a key holds, and keeps it apart from the key's other values.
func (r Rivals) MaskValue(name, value string) string {
	masked := MaskValue(name, value)
	if masked == value {
		return value
	}
	return r.numbering(value, name+"="+masked)(masked)
}

func (known values) maskSeries(s *result.Series, rivals Rivals) {
	params, changed := known.maskMap(s.Params)
	masked := result.Series{Benchmark: known.mask(s.Benchmark), Params: params, Metric: known.mask(s.Metric)}
	if !changed && masked.Benchmark == s.Benchmark && masked.Metric == s.Metric {
		return
	}
	// All the metrics of a case get one number.
	was, is := *s, masked
	if was.Metric == is.Metric {
		was.Metric, is.Metric = "", ""
	}
	number := rivals.numbering(was.Key(), is.Key())
	*s = result.Series{Benchmark: number(masked.Benchmark), Metric: number(masked.Metric)}
	if params != nil {
		s.Params = result.Params{}
	}
	for name, value := range params {
		s.Params[number(name)] = number(value)
	}
}

// maskMap copies a map that it changes, since runs and results share theirs.
func (known values) maskMap(entries map[string]string) (masked map[string]string, changed bool) {
	masked = entries
	for name, value := range entries {
		if newName, newValue := known.mask(name), known.maskValue(name, value); newName != name || newValue != value {
			if !changed {
				masked, changed = maps.Clone(entries), true
			}
			delete(masked, name)
			masked[newName] = newValue
		}
	}
	return masked, changed
}

// MaskAll masks every text that a pointer leads to, as in a verdict. It leaves the keys of maps.
func MaskAll(pointer any) { learnt().names.maskAll(reflect.ValueOf(pointer)) }

func (known values) maskAll(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if masked := known.mask(v.String()); masked != v.String() && v.CanSet() {
			v.SetString(masked)
		}
	case reflect.Pointer, reflect.Interface:
		known.maskAll(v.Elem())
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Float64; i++ {
			known.maskAll(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				known.maskAll(field)
			}
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			if value.Kind() != reflect.String || key.Kind() != reflect.String {
				known.maskAll(value)
			} else if masked := known.maskValue(key.String(), value.String()); masked != value.String() {
				v.SetMapIndex(key, reflect.ValueOf(masked).Convert(value.Type()))
			}
		}
	}
}
