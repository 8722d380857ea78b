package page

import _ "embed" // the style of an answer

//go:embed static/tones.css
var toneStyle string

// toned adds the style that the pages which begin with an answer share.
func (b Bundle) toned() Bundle { return Bundle{b.Script, b.Style + toneStyle} }
