package doctor

import (
	"regexp"
	"strings"
	"time"

	"muster/internal/base/diag"
	"muster/internal/run/event"
	"muster/internal/session/console"
)

// listener is a view that keeps the warnings for the report, since a large project has hundreds, and shows the rest.
type listener struct {
	console.View
	warnings []diag.Warning
}

func (l *listener) Handle(at time.Time, e event.Event) { l.Show(at, e, nil) }

func (l *listener) Show(at time.Time, kept, shown event.Event) {
	switch w, isWarning := kept.(event.Warning); {
	case isWarning:
		l.warnings = append(l.warnings, w.Warning)
	case shown == nil:
		l.View.Handle(at, kept)
	default:
		l.View.Show(at, kept, shown)
	}
}

// listen takes a console's warnings until stop is called.
func listen(c *console.Console) (stop func() []diag.Warning) {
	l := &listener{View: c.View()}
	c.SetView(l)
	return func() []diag.Warning {
		c.SetView(l.View)
		return l.warnings
	}
}

// addWarnings turns into findings what ansible-core says of the files of filters and tests that it cannot import.
func (x *examination) addWarnings(warnings []diag.Warning) {
	skipped := regexp.MustCompile(`(?s)^Skipping (?:plugin \((.+?)\)|\w+ plugins in '?([\w.]+)'?)[,;]? *(.*)`)
	var anySkipped bool
	for _, w := range warnings {
		if w.Deprecated && !x.Services.Config.DeprecationWarnings {
			continue
		}
		parts := skipped.FindStringSubmatch(w.Msg)
		if parts == nil {
			x.report.Warnings = append(x.report.Warnings, Warning{w.Msg, placesOf(w.Pos)})
			continue
		}
		anySkipped, w.Pos = true, diag.Pos{}
		if parts[1] != "" {
			w.Pos = diag.Pos{Src: &diag.Source{Path: parts[1]}, Line: 1, Col: 1}
		}
		x.add(Ignored, "plugin", parts[1][strings.LastIndex(parts[1], "/")+1:]+parts[2], "ansible-core skips it: "+parts[3], w.Pos)
	}
	for _, f := range x.report.Findings {
		if anySkipped && (f.Kind == "filter" || f.Kind == "test") && f.Note == notInstalled(f.Kind) {
			f.Note = "No " + f.Kind + " of this name loads. It may be in a plugin that is listed as ignored."
		}
	}
}

func notInstalled(kind string) string { return "No " + kind + " of this name is installed." }
