// Package display turns values into text for people: numbers with their units,
// short names for series, counts and spelling hints, sparklines,
// links, tables and JSON.
//
// It also keeps users' text from acting as anything else. [Clean] makes it safe
// in a terminal or a CI log, [Code] and [Prose] in Markdown, and [WriteTable] in
// a spreadsheet. It knows nothing of verdicts, whose wording is in gate/render.
package display
