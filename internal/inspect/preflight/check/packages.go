package check

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"muster/internal/artifact/lockfile"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/inspect/preflight"
)

// hostSurvey is all that one host's tasks want of one package manager.
type hostSurvey struct {
	wants []*preflight.Want
	calls []*preflight.PackageCall
}

// packages asks each host what it has, and then one host for all that are alike what their repositories offer.
func (c *checker) packages(ctx context.Context, wants []*preflight.Want) {
	type key struct {
		target       remote.Target
		manager, env string
	}
	var surveys []*hostSurvey
	byKey := map[key]*hostSurvey{}
	for _, w := range wants {
		if w.Package == nil || w.Outcome.Verdict != "" {
			continue
		} else if c.Locking && !w.Recorded {
			w.Outcome.Verdict = preflight.Found // the list of what needs a network tells of it
			continue
		}
		k := key{w.Target, w.Manager, fmt.Sprint(w.Package.Env, w.Served, w.Package.Depot == nil)}
		if byKey[k] == nil {
			byKey[k] = &hostSurvey{}
			surveys = append(surveys, byKey[k])
		}
		s := byKey[k]
		if s.wants = append(s.wants, w); len(s.calls) == 0 || s.calls[len(s.calls)-1] != w.Package.PackageCall {
			s.calls = append(s.calls, w.Package.PackageCall)
		}
	}
	var thorough sync.Map
	each(surveys, func(s *hostSurvey) {
		findings, asked, err := c.survey(ctx, s, true)
		isOpen := func(f depot.Finding) bool { return f.State == "" && (!c.Offline || s.wants[0].Recorded || f.Local) }
		if err == nil && slices.ContainsFunc(slices.Concat(findings.Calls...), isOpen) {
			once, _ := thorough.LoadOrStore(fmt.Sprint(findings, asked, s.calls[0].Env), sync.OnceValues(func() (depot.Findings, error) {
				findings, _, err := c.survey(ctx, s, false)
				return findings, err
			}))
			findings, err = once.(func() (depot.Findings, error))()
		}
		s.conclude(findings, err, c.Locking)
	})
}

// survey also returns the question as it was sent.
func (c *checker) survey(ctx context.Context, s *hostSurvey, quick bool) (findings depot.Findings, asked string, err error) {
	survey := depot.Survey{Quick: quick}
	for _, call := range s.calls {
		survey.Calls = append(survey.Calls, call.Call)
	}
	text, err := json.Marshal(survey)
	if err != nil {
		return findings, "", err
	}
	first := s.calls[0]
	request := &module.Request{Module: depot.SurveyName(first.Manager), Args: value.NewDict().Set("survey", value.String(string(text))), Check: true}
	request.Env, request.Inputs = first.Env, first.Inputs
	if first.Depot != nil {
		d := *first.Depot
		// A survey adds nothing to the lock.
		if d.Fetcher, d.Use.Task, d.ReadOnly = c.pinned, first.Manager, true; d.Pins.Lock != nil {
			d.Pins = lockfile.Pins{Lock: c.Lock, Adds: c.Adds && !c.Locking}
		}
		if request.Inputs, err = d.Inputs(); err != nil {
			return findings, "", err
		}
		maps.Copy(request.Inputs, first.Inputs)
	}
	session, err := c.Pool.Session(ctx, s.wants[0].Target)
	if err != nil {
		return findings, "", err
	}
	response, err := session.Call(ctx, request)
	switch {
	case err != nil:
	case response.Declined != "":
		err = errors.New("muster cannot ask " + response.Declined)
	case json.Unmarshal([]byte(response.Result.Text("findings")), &findings) != nil:
		err = errors.New(response.Result.Text("msg"))
	case !slices.EqualFunc(findings.Calls, survey.Calls, func(f []depot.Finding, c depot.Call) bool { return len(f) == len(c.Blank()) }):
		err = errors.New("the host has not answered what it was asked")
	}
	return findings, string(text), err
}

func (s *hostSurvey) conclude(findings depot.Findings, err error, locking bool) {
	places := map[*preflight.PackageCall]int{}
	for i, call := range s.calls {
		places[call] = i
	}
	for _, w := range s.wants {
		if err != nil {
			w.Outcome = preflight.Outcome{Verdict: preflight.Unverified, Reason: "unreachable", Detail: err.Error()}
			continue
		}
		found := findings.Calls[places[w.Package.PackageCall]][w.Package.Place]
		w.Outcome, w.Package.Local = preflight.Outcome{Verdict: preflight.Unverified, Detail: found.Detail}, found.Local
		switch found.State {
		case depot.Installed, depot.Offered:
			w.Outcome = preflight.Outcome{Verdict: preflight.Found}
		case depot.WrongPlatform:
			w.Outcome.Verdict, w.Condition = preflight.WrongPlatform, cmp.Or(w.Condition, w.Package.Unsettled)
		case depot.Missing:
			w.Outcome.Verdict, w.Outcome.NearestTags = preflight.Missing, nearestTags(versionIn(w.Reference), slices.Compact(found.Versions))
			if w.Condition = cmp.Or(w.Condition, w.Package.Unsettled); locking {
				w.Outcome, w.Recorded = preflight.Outcome{Verdict: preflight.Found}, false
			}
		case "":
			w.Outcome.Detail = "only a repository on a network has it"
		default:
		}
	}
}

// versionIn returns the end of a package's spec, from where a version may begin.
func versionIn(spec string) string {
	for i := 1; i < len(spec); i++ {
		if strings.ContainsRune("=- ", rune(spec[i-1])) && '0' <= spec[i] && spec[i] <= '9' {
			return spec[i:]
		}
	}
	return "0"
}
