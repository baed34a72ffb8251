package event

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"muster/internal/base/diag"
	"muster/test/testenv"
)

func TestTheIndexFindsWhatAPlainSearchDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	text := func(least, most int) string {
		letters := make([]byte, least+r.IntN(most-least))
		for i := range letters {
			letters[i] = "aab"[r.IntN(3)]
		}
		return string(letters)
	}
	for range 20 {
		var index secrets
		var known []secret
		for range 60 {
			one := secret{text: text(minSecret, 12), wordy: r.IntN(3) == 0}
			fresh := !slices.ContainsFunc(known, func(other secret) bool { return other.text == one.text })
			if index.add(one) != fresh {
				t.Fatalf("%s is new: %v", one.text, fresh)
			} else if fresh {
				known = append(known, one)
			}
			probe, longest, goesOn := text(minSecret, 13), 0, false
			for _, one := range known {
				if strings.HasPrefix(probe, one.text) && !one.wordy {
					longest = max(longest, len(one.text))
				}
				goesOn = goesOn || len(one.text) > len(probe) && strings.HasPrefix(one.text, probe)
			}
			if got := index.matchAt(probe, 0, search{skipWordy: true}); got != longest || index.mayContinue(probe) != goesOn {
				t.Fatalf("%s among %v: got %d, want %d and %v", probe, known, got, longest, goesOn)
			}
		}
	}
}

func TestSecretsThatAreAlikeAreFoundInAFewSteps(t *testing.T) {
	for _, form := range []string{"svc_password_%04d", "%04d_common!end", "AKIA-prod-%04d-common!end"} {
		var index secrets
		for i := range 10_000 {
			index.add(secret{text: fmt.Sprintf(form, i)})
		}
		last := fmt.Sprintf(form, 9999)
		if steps := slices.Collect(index.byStart[startOf(last)].along(last)); len(steps) > 5 || !index.is(last) {
			t.Errorf("%s takes %d steps", last, len(steps))
		}
	}
}

func TestASecretForEachTaskCostsTheSameInALongerPlaybook(t *testing.T) {
	cost := func(tasks int) int {
		var text strings.Builder
		for i := range tasks {
			fmt.Fprintf(&text, "- command: login Hunter2-%04d!\n  ignore_errors: true\n", i)
		}
		known, file := newKnowledge(), &diag.Source{Path: "site.yml", Text: text.String()}
		return testenv.Allocated(func() {
			for i := range tasks {
				known.add(secret{text: fmt.Sprintf("Hunter2-%04d!", i)})
				task := &Task{ID: i, Pos: diag.Pos{Src: file, Line: int32(2*i + 1)}}
				known.forms(TaskStarted{task}, false)
				kept, _ := known.forms(Result{Task: task, Status: Failed}, false)
				if excerpt := kept.(Result).Task.Pos.Excerpt(); !strings.HasSuffix(excerpt, fmt.Sprintf("%d - command: login %s\n", 2*i+1, Mask)) {
					t.Fatal(excerpt)
				}
			}
		})
	}
	if few, many := cost(100), cost(1000); many > 15*few {
		t.Errorf("100 tasks take %d bytes, and 1,000 take %d", few, many)
	}
}

func TestAnExcerptMasksWhatStartsFarAboveIt(t *testing.T) {
	long := strings.Repeat("a line of it\n", 3*nearbyLines) + "its End"
	for name, text := range map[string]string{"a known secret": long, "a named one": "password: |\n " + strings.ReplaceAll(long, "\n", "\n ")} {
		known := newKnowledge()
		if text == long {
			known.add(secret{text: long})
		}
		pos := diag.Pos{Src: &diag.Source{Text: text + "\nplain"}, Line: int32(strings.Count(text, "\n") + 2)}
		if excerpt := (redactor{knowledge: known}).quoted(pos).Excerpt(); strings.Count(excerpt, Mask) != 2 || !strings.HasSuffix(excerpt, " plain\n") {
			t.Errorf("%s:\n%s", name, excerpt)
		}
	}
}

func BenchmarkFindAmongAlikeSecrets(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		var index secrets
		var output strings.Builder
		for i := range count {
			index.add(secret{text: fmt.Sprintf("svc_password_%06d", i)})
			fmt.Fprintf(&output, "login svc_password_%06d\n", 2*i)
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.SetBytes(int64(output.Len())); b.Loop(); {
				index.find(nil, output.String(), search{})
			}
		})
	}
}
