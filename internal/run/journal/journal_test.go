package journal

import (
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/run/event"
)

var (
	testKeys  = Keys{Supplied: "the key of the sample"}
	playbooks = []string{"/project/site.yml"}
)

func randomValue(random *rand.Rand, depth int) value.Value {
	text := string([]byte{byte(random.IntN(256)), 'x', byte(random.IntN(256))})
	switch kind := random.IntN(10 + min(depth, 1)*4); kind {
	case 0:
		return []value.Value{value.None, value.Omit, value.Bool(true), value.Bool(false)}[random.IntN(4)]
	case 1:
		return value.Int(random.Int64() - random.Int64())
	case 2:
		return value.Integer(new(big.Int).Lsh(big.NewInt(-3), uint(64+random.IntN(64))))
	case 3:
		return value.Float(random.NormFloat64())
	case 4:
		return value.String(text).Marked(value.Marks(random.IntN(int(value.Key))))
	case 5:
		return value.String(text).Marked(value.Withheld).SecretOnlyIn([]value.Span{{Start: 1, End: 2, Marks: value.Withheld}})
	case 6:
		return value.Decrypted(text, value.Vaulted{Ciphertext: "cipher"})
	case 7:
		return value.Vaulted{Ciphertext: text}
	case 8:
		return value.Time{T: time.UnixMicro(random.Int64N(1 << 50)).In(time.FixedZone("", 3600)), Zoned: true}
	case 9:
		return py.Timedelta(random.Int64N(1 << 40))
	case 10, 11:
		list := value.NewList()
		for range random.IntN(4) {
			list.Append(randomValue(random, depth-1))
		}
		list.Tuple = kind == 11
		return list
	}
	dict := value.NewDict()
	for i := range random.IntN(4) {
		dict.SetKey([]value.Value{value.String(text), value.Int(i)}[i%2], randomValue(random, depth-1))
	}
	return dict
}

// describe has all that a run can tell of a value.
func describe(v value.Value) string {
	var marks []string
	value.MapStrings(v, func(s value.Str) value.Str {
		vaulted, _ := s.Vaulted()
		marks = append(marks, fmt.Sprint(s.Marks, s.SecretSpans(), vaulted.Ciphertext))
		return s
	})
	return fmt.Sprint(value.Repr(v), marks)
}

func TestValuesComeBackWithTheirMarks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		v := randomValue(random, 3)
		if got := Pack(v).Value(); describe(got) != describe(v) {
			t.Fatalf("%s came back as %s", describe(v), describe(got))
		}
	}
}

func openShelf(t *testing.T, dir string) *Shelf {
	t.Helper()
	s, err := OpenShelf(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func newest(t *testing.T, dir string) *Journal {
	t.Helper()
	for j := range openShelf(t, dir).Of(playbooks) {
		t.Cleanup(j.Leave)
		return j
	}
	t.Fatal("there is no journal")
	return nil
}

// write records a loop of commands on one host, whose last item is under way.
func write(t *testing.T, dir string, items int) *Journal {
	bus := event.NewBus()
	j, err := openShelf(t, dir).Create(playbooks, []string{"/project/hosts"}, testKeys, bus)
	if err != nil {
		t.Fatal(err)
	}
	w, play := j.Writer, &Play{Address: `"web"`, Name: "web", Hosts: []string{"web1", "web2"}, Answers: value.NewDict().Set("word", value.String("typed"))}
	w.Select(Selection{Limit: "web", ExtraVars: []string{"a=1"}})
	w.BeginPlay(play)
	w.CachedFacts("web1", value.NewDict().Set("cached", value.Int(1)))
	w.Finish(play, []string{"web2"})
	bus.AddSecret("hunter2")
	j.SetRun(12)
	j.Notify(Handler{Play: 1, Host: "web1", Name: "Restart"})
	step := &Ref{Step: Step{Place: Place{Frame: play.Address, Identity: Identity{Written: 7}}, Play: 1, Name: "Migrate", Loop: 8, Acts: true}}
	done, open := &Entry{Writer: w, Step: step, Host: "web2"}, &Entry{Writer: w, Step: step, Host: "web1"}
	done.Write(Soon, &Ending{Changed: true, Looped: true})
	open.Loop(value.NewList(value.Int(1), value.Int(2)))
	for i := 1; i <= items; i++ {
		open.Write(AtOnce, nil, &Item{ID: Digest(i), Number: i, Uncertain: true})
		if i < items {
			result := Result{Data: value.NewDict().Set("stdout", value.String("done").Marked(value.Unsafe)), Notify: []string{"Restart"}, Changed: true}
			open.Write(AtOnce, nil, &Item{ID: Digest(i), Number: i, Ended: true, Result: result.Pack()})
		}
	}
	return j
}

// A kill may cut the file anywhere. What is read then is a state that the run has been in.
func TestEveryBeginningOfAJournalOpens(t *testing.T) {
	dir := t.TempDir()
	j := write(t, dir, 3)
	if err := j.Close(); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "journals", j.name+recordsSuffix)
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var states []string
	for size := j.Writer.frames.offset; size > 0; size-- {
		past := newPast()
		if err := errors.Join(file.Truncate(size), (&frames{file: file, cipher: j.records.cipher}).read(past.add)); err != nil {
			t.Fatalf("at %d bytes: %v", size, err)
		}
		past.settle()
		state := ""
		for task := range past.Unfinished() {
			for _, item := range task.Items() {
				state += map[bool]string{true: "done ", false: "open "}[item.Completed()]
			}
		}
		states = append(states, state)
	}
	if want := []string{"done done open ", "done done ", "done open ", "done ", "open ", ""}; !slices.Equal(slices.Compact(states), want) {
		t.Errorf("the states are %q", slices.Compact(states))
	}
}

func TestAJournalThatMayLackRecordsIsRefused(t *testing.T) {
	for cause, spoil := range map[string]func(*Journal){
		"this machine went down": func(j *Journal) {
			j.note(note{Boot: new("another")})
			j.release()
		},
		"could not be written whole": func(j *Journal) {
			_ = j.records.file.Close()
			j.Writer.Select(Selection{})
			if j.Close() == nil {
				t.Error("the fault is not reported")
			}
		},
	} {
		dir := t.TempDir()
		spoil(write(t, dir, 1))
		j := newest(t, dir)
		if _, err := j.Read(testKeys); err == nil || !strings.Contains(err.Error(), cause) || len(j.Due()) != 1 {
			t.Errorf("%s: got %v, with the handlers %v", cause, err, j.Due())
		}
	}
}

// testdata/version-1 is never written anew.
func TestTheFirstVersionOpens(t *testing.T) {
	dir := t.TempDir()
	for _, suffix := range []string{recordsSuffix, notesSuffix} {
		content, err := os.ReadFile("testdata/version-1" + suffix)
		name := nameFor(playbooks, time.Unix(1, 0)) + suffix
		if err := errors.Join(err, os.MkdirAll(dir+"/journals", 0o700), os.WriteFile(filepath.Join(dir, "journals", name), content, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	j := newest(t, dir)
	past, err := j.Read(testKeys)
	if err != nil {
		t.Fatal(err)
	}
	open := slices.Collect(past.Unfinished())
	facts, _ := past.CachedFacts("web1")
	items := open[0].Items()
	got := fmt.Sprintln(j.Name(), j.Due(), past.Selection, past.Secrets, value.Repr(facts), value.Repr(past.Plays[0].Answers), past.Plays[0].Finished("web2"), len(open),
		open[0].Name, value.Repr(open[0].Loop.Value()), describe(items[0].Unpack().Data), items[0].Unpack().Notify, items[1].Uncertain, past.Trail("web2").Tasks[0].Required())
	want := "12 [{1 web1 Restart}] {web   [] [] [a=1]} [{hunter2 true false false}] {'cached': 1} {'word': 'typed'} true 1 " +
		"Migrate [1, 2] {'stdout': 'done'}[2 []] [Restart] true true\n"
	if got != want {
		t.Errorf("got %s", got)
	}
}
