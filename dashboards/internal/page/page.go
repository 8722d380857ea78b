// Package page lays out the HTML of a verdict, of a week and of the explorer, from
// the templates, style sheets and bundled scripts in static.
package page

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
)

// The whole folder is embedded, so that the build works whether or not npm has
// put a bundle in it.
//
//go:embed static
var static embed.FS

//go:embed static/base.css
var baseStyle string

var templates = template.Must(template.New("").Funcs(template.FuncMap{"phrases": phrases}).ParseFS(static, "static/*.html"))

type phrase struct {
	Text string
	Code bool
}

// phrases divides a sentence at the backticks around its commands.
func phrases(sentence string) (all []phrase) {
	parts := strings.Split(sentence, "`")
	if len(parts)%2 == 0 {
		return []phrase{{Text: sentence}}
	}
	for i, part := range parts {
		all = append(all, phrase{part, i%2 == 1})
	}
	return all
}

// Bundle is the output of the npm build. It is zero where there was none.
type Bundle struct {
	Script, Style string
}

// EmbeddedBundle returns what this binary was built with of web/src/NAME.ts.
func EmbeddedBundle(name string) Bundle {
	script, _ := static.ReadFile("static/bundle/" + name + ".js")
	style, _ := static.ReadFile("static/bundle/" + name + ".css")
	return Bundle{string(script), string(style)}
}

// assets are what a page runs, and the policy that lets it run nothing else.
type assets struct {
	Script template.JS
	Style  template.CSS
	Policy string
}

// assets adds the shared style sheet and the page's own, static/NAME.css.
func (b Bundle) assets(name string) assets {
	own, _ := static.ReadFile("static/" + name + ".css")
	style := b.Style + baseStyle + string(own)
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src " + hashOf(style)
	if b.Script != "" {
		policy += "; script-src " + hashOf(b.Script)
	}
	return assets{template.JS(b.Script), template.CSS(style), policy}
}

func hashOf(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// write draws static/NAME.html.
func write(w io.Writer, name string, data any) error {
	buffered := bufio.NewWriter(w)
	if err := templates.ExecuteTemplate(buffered, name+".html", data); err != nil {
		return fmt.Errorf("write the %s page: %w", name, err)
	}
	return buffered.Flush()
}

//go:embed static/tones.css
var toneStyle string

// toned adds the style that the pages which begin with an answer share.
func (b Bundle) toned() Bundle { return Bundle{b.Script, b.Style + toneStyle} }

// polyline fits heights from 0 to 1 into a box of 100 by 20, as the points of an SVG line.
func polyline(heights []float64) string {
	if len(heights) < 2 {
		return ""
	}
	points := make([]string, len(heights))
	for i, height := range heights {
		points[i] = fmt.Sprintf("%d,%.1f", 100*i/(len(heights)-1), 20*(1-height))
	}
	return strings.Join(points, " ")
}
