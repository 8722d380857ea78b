// Package page holds the templates, the style sheet and the bundled scripts.
package page

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"

	"gatehouse/gate"
)

// The whole folder is embedded, so that the build works whether or not npm has
// put a bundle in it.
//
//go:embed static
var static embed.FS

//go:embed static/page.css
var styleSheet string

var templates = template.Must(template.ParseFS(static, "static/*.html"))

// Bundle is the output of the npm build. It is zero where there was none.
type Bundle struct {
	Script, Style string
}

// EmbeddedBundle returns the bundle that this binary was built with.
func EmbeddedBundle() Bundle {
	script, scriptErr := static.ReadFile("static/bundle/report.js")
	style, styleErr := static.ReadFile("static/bundle/report.css")
	if scriptErr != nil || styleErr != nil {
		return Bundle{}
	}
	return Bundle{string(script), string(style)}
}

// assets are what a page runs, and the policy that lets it run nothing else.
type assets struct {
	Script template.JS
	Style  template.CSS
	Policy string
}

func (b Bundle) assets() assets {
	style := b.Style + styleSheet
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src " + digest(style)
	if b.Script != "" {
		policy += "; script-src " + digest(b.Script)
	}
	return assets{template.JS(b.Script), template.CSS(style), policy}
}

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// WriteReport writes the page of one verdict.
func WriteReport(w io.Writer, v *gate.Verdict, bundle Bundle) error {
	if v == nil {
		v = &gate.Verdict{}
	}
	buffered := bufio.NewWriter(w)
	if err := templates.ExecuteTemplate(buffered, "report.html", newReport(v, bundle.assets())); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return buffered.Flush()
}
