package history

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Time   float64       `xml:"time,attr"`
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Timestamp  string          `xml:"timestamp,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
	names      map[string]int
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	File    string     `xml:"file,attr,omitempty"`
	Line    int        `xml:"line,attr,omitempty"`
	Time    string     `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (c *junitCounts) count(test junitCase) {
	c.Tests++
	switch {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	case test.Skipped != nil:
		c.Skipped++
	}
}

func (r *junitReport) suite(name string, started Time, run Run) *junitSuite {
	suite := &junitSuite{Name: name, Timestamp: started.UTC().Format("2006-01-02T15:04:05"), Properties: []junitProperty{{"kept", run.Keeps()}}}
	if suite.names = map[string]int{}; run.Resumes != nil {
		suite.Properties = append(suite.Properties, junitProperty{"resumes", fmt.Sprint(*run.Resumes)})
	}
	r.Suites = append(r.Suites, suite)
	return suite
}

func (r *junitReport) add(suite *junitSuite, test junitCase) {
	// Readers of JUnit take cases of one name for one.
	if suite.names[test.Name]++; suite.names[test.Name] > 1 {
		test.Name += fmt.Sprintf(" (%d)", suite.names[test.Name])
	}
	suite.Cases = append(suite.Cases, test)
	suite.count(test)
	r.count(test)
}

// WriteJUnit writes a run as JUnit XML: a suite for each play, and a case for each result.
func (s *Store) WriteJUnit(out io.Writer, name string) error {
	w, err := s.Whole(name)
	if err != nil {
		return err
	}
	report := junitReport{Name: w.Run.Title(), Time: float64(w.Run.Duration)}
	suites := map[int]*junitSuite{}
	for _, play := range w.Plays {
		suites[play.ID] = report.suite(play.Name, play.Started, w.Run)
	}
	for _, task := range w.Tasks {
		results, err := s.Results(w.Run.ID, ResultFilter{Task: task.ID, Details: true})
		if err != nil {
			return err
		}
		for _, result := range results {
			// A run under way may have begun a play since the plays were read.
			if suite := suites[task.Play]; suite != nil {
				report.add(suite, resultCase(w.Run, task, result))
			}
		}
	}
	for _, m := range w.MidTask {
		if i := slices.IndexFunc(w.Tasks, func(t Task) bool { return t.ID == m.Task }); i >= 0 && suites[w.Tasks[i].Play] != nil {
			test := resultCase(w.Run, w.Tasks[i], Result{Host: m.Host, TaskName: m.TaskName, Duration: m.Duration})
			test.Error = &junitNote{Message: "the host has no result of this task, which is " + m.Status}
			report.add(suites[w.Tasks[i].Play], test)
		}
	}
	// A run that broke off outside any task must not look green.
	if w.Run.Status != Completed && report.Failures+report.Errors == 0 {
		note := &junitNote{Message: "the run's status is " + w.Run.Status}
		for _, problem := range w.Problems {
			note.Text += problem.Text + "\n"
		}
		report.add(report.suite("muster", w.Run.Started, w.Run), junitCase{Name: w.Run.Title(), Class: "muster", Time: "0", Error: note})
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = io.WriteString(out, xml.Header+string(text)+"\n")
	}
	return err
}

func resultCase(run Run, task Task, r Result) junitCase {
	test := junitCase{
		Name: "[" + r.Host + "] " + r.TaskName, Class: task.PlayName, File: run.Relative(task.Path), Line: task.Line,
		Time: strconv.FormatFloat(float64(r.Duration), 'f', 6, 64), Output: r.Diff,
	}
	switch r.Status {
	case "failed":
		test.Failure = &junitNote{r.Message, string(r.Data)}
	case "unreachable":
		test.Error = &junitNote{r.Message, string(r.Data)}
	case "skipped":
		test.Skipped = &junitNote{Message: r.Message}
	}
	return test
}
