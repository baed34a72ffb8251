package dnf

import (
	"regexp"
	"strings"

	"muster/internal/host/module/rpm"
)

// row is a package in the table that dnf prints before it asks.
type row struct {
	// action is the first word of its heading, or "replacing" for the package that the row before pushes out.
	action string
	rpm.Package
	// dependent packages go because they need one that does.
	dependent bool
}

func parseTable(text string) (rows []row) {
	// It matches the headings above packages, and not those above groups, streams or what is skipped.
	heading := regexp.MustCompile(`^(Installing|Upgrading|Downgrading|Reinstalling|Removing)( (group|group/module|dependent) packages|( weak| unused)? dependencies)?:$`)
	var action string
	var dependent bool
	var cells []string // a long one pushes the rest of its row to the next line
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \n"); strings.HasPrefix(line, "Transaction Summary") {
			break
		}
		if !strings.HasPrefix(line, " ") {
			action, cells = "", nil
			if parts := heading.FindStringSubmatch(line); parts != nil {
				action, dependent = parts[1], parts[3] == "dependent"
			}
			continue
		}
		words := strings.Fields(line)
		if line[1] != ' ' || words[0] == "replacing" {
			cells = nil
		}
		before := len(cells)
		if cells = append(cells, words...); action == "" {
			continue
		}
		if r, width := rowOf(action, cells); before < width && width <= len(cells) {
			r.dependent = dependent
			rows = append(rows, r)
		}
	}
	return rows
}

// rowOf also says how many cells it takes to name the package.
func rowOf(action string, cells []string) (r row, width int) {
	if width = 3; len(cells) < width {
		return r, width
	}
	if cells[0] == "replacing" {
		action, cells = cells[0], cells[1:]
		// dnf 4 writes NAME.ARCH VERSION, and an architecture has no dash.
		if dot := strings.LastIndexByte(cells[0], '.'); dot > 0 && strings.Contains(cells[1], "-") {
			cells = []string{cells[0][:dot], cells[0][dot+1:], cells[1]}
		} else if width++; len(cells) < 3 {
			return r, width
		}
	}
	return row{action: action, Package: rpm.Package{Name: cells[0], Arch: cells[1], EVR: rpm.ParseEVR(cells[2])}}, width
}

// describe words rows as the module's results.
func (t *task) describe(rows []row) (results []string) {
	for _, r := range rows {
		word := "Installed"
		switch {
		case t.DownloadOnly && t.five:
			word = "Downloaded"
		case r.action == "Removing" || r.action == "replacing":
			word = "Removed"
		case t.DownloadOnly:
			word = "Downloaded"
		case t.five && (r.action == "Downgrading" || r.action == "Reinstalling"):
			word = map[string]string{"Downgrading": "Downgrade", "Reinstalling": "Reinstall"}[r.action]
		}
		results = append(results, word+": "+r.String())
		// dnf 4 does not show the version that goes.
		if !t.five && (r.action == "Upgrading" || r.action == "Downgrading" || r.action == "Reinstalling") {
			for _, old := range rpm.Filter(t.installed, r.Succeeds) {
				results = append(results, "Removed: "+old.String())
			}
		}
	}
	return results
}
