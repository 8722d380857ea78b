package formats

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gatehouse/warehouse/formats/internal/workbook"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// readWorkbook reads each sheet as it would a CSV file. The sheets that are no tool's output make one file between them.
func (o Options) readWorkbook(name string, r io.Reader) (all []result.Run, _ error) {
	sheets, err := workbook.Read(r)
	if errors.Is(err, text.ErrNotText) {
		return nil, unknownKind{err}
	} else if err != nil {
		return nil, err
	}
	var tables []sheet
	var unknown []error
	for _, found := range sheets {
		s := sheet{name: found.Name}
		if s.content, err = text.Read(strings.NewReader(found.CSV), MaxFileBytes); err != nil {
			return nil, s.locate(err)
		}
		if len(sheets) == 1 {
			return o.parse(name, s.content)
		}
		in := newInput(name, s.content, o)
		if first := slices.IndexFunc(formats, func(f format) bool { return f.recognise(in) }); first >= 0 && formats[first].description == plainTable.description {
			tables = append(tables, s)
			continue
		}
		runs, err := in.read()
		if errors.Is(err, ErrUnknownFormat) {
			unknown = append(unknown, s.locate(err))
		} else if err != nil {
			return nil, s.locate(err)
		}
		all = append(all, runs...)
	}
	in := newInput(name, "", o)
	if len(tables) > 0 {
		together := plainTable
		together.parse = func(in *input) ([]result.Run, error) { return readSheets(in, tables) }
		runs, err := together.read(in)
		if err != nil {
			return nil, err
		}
		all = append(all, runs...)
	}
	if len(all) == 0 {
		return nil, unknownKind{errors.Join(append(unknown, errors.New("no sheet of the workbook holds results"))...)}
	}
	for _, err := range unknown {
		in.warn(fmt.Errorf("left out %w", err))
	}
	return all, nil
}
