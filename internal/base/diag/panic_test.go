package diag

import (
	"errors"
	"iter"
	"strings"
	"testing"
)

func recovered(work func()) (err error) {
	defer func() { err = Panic(recover()) }()
	work()
	return nil
}

func readPastTheEnd() { _ = strings.Fields("one")[1] }

func TestPanicNamesTheFaultAndItsPlace(t *testing.T) {
	text := Render(recovered(readPastTheEnd))
	for _, want := range []string{"this is a bug in muster: runtime error: index out of range", "diag.readPastTheEnd (", "panic_test.go:16)"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func TestPanicKeepsTheStackOfAnotherGoroutine(t *testing.T) {
	next, stop := iter.Pull(func(func(int) bool) { panic(recovered(readPastTheEnd)) })
	defer stop()
	if text := Render(recovered(func() { next() })); !strings.Contains(text, "diag.readPastTheEnd") || strings.Count(text, "bug in muster") != 1 {
		t.Error(text)
	}
}

func TestOnlyTheRuntimeIsKnownToQuoteNoData(t *testing.T) {
	fromRuntime, _ := errors.AsType[*Bug](recovered(readPastTheEnd))
	fromCode, _ := errors.AsType[*Bug](recovered(func() { panic("cannot parse hunter2") }))
	if fromRuntime.MayQuoteData || !fromCode.MayQuoteData {
		t.Errorf("got %+v and %+v", fromRuntime, fromCode)
	}
}
