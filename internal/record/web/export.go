package web

import (
	"html/template"
	"io"

	"muster/internal/record/history"
)

// exportedResults is the most results that an export holds. Beyond it, the gravest statuses come first.
const exportedResults = 10_000

type exportView struct {
	runView
	Results map[int][]history.Result
	Omitted int
	Sources []sourceView
	Style   template.CSS
}

// Export writes a run as one HTML file that needs no script and fetches nothing.
func Export(out io.Writer, store *history.Store, name string) error {
	whole, err := store.Whole(name)
	if err != nil {
		return err
	}
	v := exportView{Results: map[int][]history.Result{}}
	for _, sheet := range styleSheets() {
		style, err := assets.ReadFile(sheet)
		if err != nil {
			return err
		}
		v.Style += template.CSS(style)
	}
	v.Run, v.Attachments, v.Tasks, v.Hosts = whole.Run, whole.Attachments, whole.Tasks, whole.Hosts
	if err := v.complete(store, v.GridHosts()); err != nil {
		return err
	}
	links := fileLinks{results: map[int64]bool{}, sources: map[string]bool{}}
	for _, status := range history.ResultStatuses() {
		room := exportedResults - len(links.results)
		if room == 0 {
			break
		}
		results, err := store.Results(v.Run.ID, history.ResultFilter{Statuses: []string{status}, Details: true, Page: history.Page{Limit: room}})
		if err != nil {
			return err
		}
		for _, result := range results {
			links.results[result.ID] = true
			v.Results[result.Task] = append(v.Results[result.Task], result)
		}
	}
	v.Omitted = max(0, v.Run.Totals.Results-len(links.results))
	for _, file := range v.Files {
		if file.Digest == "" {
			continue
		}
		text, err := store.Source(v.Run.ID, file.Path)
		if err != nil {
			return err
		}
		links.sources[file.Path] = true
		v.Sources = append(v.Sources, sourceView{Run: v.Run, Path: file.Path, Text: text})
	}
	return parseTemplates(links).ExecuteTemplate(out, "export", v)
}
