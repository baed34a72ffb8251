package web

import (
	"encoding/json"
	"html/template"
	"strings"

	"muster/internal/base/value"
	"muster/internal/record/history"
	"muster/internal/record/report"
)

func parseTemplates(l links) *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"onSite": l.Site, "resultLink": l.Result, "taskLink": l.Task, "hostLink": l.Host, "sourceLink": l.Source,
		"runStatuses": history.RunStatuses, "resultStatuses": history.ResultStatuses,
		"sourcesKept": func() string { return history.SourcesKept },
		"bytes":       report.Bytes, "count": report.Count, "join": strings.Join, "inert": report.InertLine,
		"date":       func(t history.Time) string { return t.Format("2 Jan 2006 15:04:05 MST") },
		"code":       func(anchor string, lines []codeLine) code { return code{anchor, lines} },
		"fileAnchor": fileAnchor, "hostAnchor": hostAnchor, "styleSheets": styleSheets, "diffLines": diffLines, "segments": segments,
		"readResult": readResult, "readRecord": readRecord, "readFacts": readFacts,
		"section": func(title string, differences []history.Difference) differenceSection {
			return differenceSection{title, differences}
		},
	}).ParseFS(assets, "templates/*.html"))
}

func styleSheets() []string {
	return []string{"static/style.css", "static/grid.css", "static/code.css"}
}

// code is highlighted text. With an anchor, its lines are numbered and can be linked to.
type code struct {
	Anchor string
	Lines  []codeLine
}

type differenceSection struct {
	Title       string
	Differences []history.Difference
}

type segment struct{ Status, Offset, Width string }

// segments lays outcomes out as one stacked bar.
func segments(outcomes history.Outcomes) []segment {
	total := 0.0
	for _, count := range outcomes {
		total += float64(count)
	}
	var all []segment
	offset := 0.0
	for _, share := range outcomes.Shares() {
		// One failure among thousands of results must still show.
		const least = 0.02
		width := least + (1-least*float64(len(outcomes)))*float64(share.Count)/total
		all = append(all, segment{share.Status, percent(offset), percent(width)})
		offset += width
	}
	return all
}

type field struct{ Name, Text string }

// document is stored JSON made readable: the fields worth a place of their own, and then the data.
type document struct {
	Fields []field
	Lines  []codeLine
}

func parse(raw json.RawMessage) value.Value {
	v, err := value.ParseJSON(string(raw))
	if err != nil {
		return value.String(string(raw))
	}
	return v
}

func pretty(v value.Value) []codeLine {
	text, err := value.JSON(v, value.JSONOptions{Indent: 2, SortKeys: true})
	if err != nil {
		text = value.Repr(v)
	}
	return highlight(report.Inert(text))
}

func readResult(raw json.RawMessage) document {
	data, _ := parse(raw).(*value.Dict)
	data = data.Copy()
	var doc document
	for _, shown := range []field{{"Message", "msg"}, {"Standard output", "stdout"}, {"Standard error", "stderr"}} {
		v, _ := data.Get(shown.Text)
		if text, ok := value.AsString(v); ok {
			data.Delete(shown.Text)
			data.Delete(shown.Text + "_lines")
			if text != "" {
				doc.Fields = append(doc.Fields, field{shown.Name, report.Inert(text)})
			}
		}
	}
	doc.Lines = pretty(data)
	return doc
}

func readFacts(raw json.RawMessage) document {
	facts, _ := parse(raw).(*value.Dict)
	plain := value.NewDict()
	for name, v := range facts.Fields() {
		plain.Set(strings.TrimPrefix(name, "ansible_"), v)
	}
	doc := document{Lines: pretty(facts)}
	add := func(name, text, unit string) {
		if text = strings.TrimSpace(text); text != "" {
			doc.Fields = append(doc.Fields, field{name, report.InertLine(text) + unit})
		}
	}
	add("System", plain.Text("distribution")+" "+plain.Text("distribution_version"), "")
	add("Architecture", plain.Text("architecture"), "")
	add("Kernel", plain.Text("kernel"), "")
	add("Processors", plain.Text("processor_vcpus"), "")
	add("Memory", plain.Text("memtotal_mb"), " MiB")
	add("Address", plain.Dict("default_ipv4").Text("address"), "")
	return doc
}

// shownRecord is a record as text, as a link, or as data.
type shownRecord struct {
	Text  string
	Link  bool
	Lines []codeLine
}

func readRecord(record history.Record) shownRecord {
	v := parse(record.Value)
	text, ok := value.AsString(v)
	if !ok {
		return shownRecord{Lines: pretty(v)}
	}
	web := strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
	return shownRecord{Text: report.Inert(text), Link: record.Type == "url" && web}
}
