package wire

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

// byName answers as the module's name says.
func byName(_ context.Context, req *module.Request) *module.Response {
	switch req.Module {
	case "would act":
		return &module.Response{Declined: req.Module}
	case "in its turn":
		return &module.Response{Declined: req.Module, OnlyLooked: true}
	}
	return &module.Response{Result: value.NewDict().Set("ahead", value.Bool(req.Ahead)), OnlyLooked: req.Module != "acts"}
}

func lookAt(modules ...string) *Look {
	look := &Look{Budget: 1 << 20}
	for _, name := range modules {
		question, _ := QuestionOf(&module.Request{Module: name})
		look.Questions = append(look.Questions, question)
	}
	return look
}

func TestALookStopsWhereItsAnswersWouldNotCount(t *testing.T) {
	for name, tc := range map[string]struct {
		call        string
		afterEffect bool
		budget      int
		questions   []string
		want        string
	}{
		"all read":           {"reads", false, 1000, []string{"reads", "reads"}, "answer, answer"},
		"one would act":      {"reads", false, 1000, []string{"reads", "would act", "reads"}, "answer, would act, none"},
		"one waits its turn": {"reads", false, 1000, []string{"in its turn", "reads"}, "in its turn, answer"},
		"the call acts":      {"acts", false, 1000, []string{"reads"}, "none"},
		"as was foreseen":    {"acts", true, 1000, []string{"reads"}, "answer"},
		"the call declines":  {"would act", true, 1000, []string{"reads"}, "none"},
		"out of budget":      {"reads", false, 1, []string{"reads", "reads"}, "answer, none"},
	} {
		client, _ := connect(t, byName)
		look := lookAt(tc.questions...)
		look.AfterEffect, look.Budget = tc.afterEffect, tc.budget
		if _, err := client.CallOne(WithLook(t.Context(), look), Login, &module.Request{Module: tc.call}); err != nil {
			t.Fatal(err)
		}
		var got []string
		for i := range look.Questions {
			switch answer := look.Await(t.Context(), i, time.Hour); {
			case answer == nil:
				got = append(got, "none")
			case answer.Result.Flag("ahead"):
				got = append(got, "answer")
			default:
				got = append(got, answer.Declined)
			}
		}
		if strings.Join(got, ", ") != tc.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestASlowQuestionHoldsUpNoOtherAndCanBeCancelled(t *testing.T) {
	stopped := make(chan struct{})
	begun := make(chan struct{})
	client, _ := connect(t, func(ctx context.Context, req *module.Request) *module.Response {
		if req.Module == "slow" {
			close(begun)
			<-ctx.Done()
			close(stopped)
		}
		return byName(ctx, req)
	})
	look := lookAt("slow", "reads")
	if _, err := client.CallOne(WithLook(t.Context(), look), Login, &module.Request{}); err != nil {
		t.Fatal(err)
	}
	if <-begun; look.Await(t.Context(), 1, time.Millisecond) != nil {
		t.Error("the second question was answered before the first")
	}
	look.Cancel()
	<-stopped
}

func TestAQuestionHasOnlyTheSummaryOfItsInputs(t *testing.T) {
	ask := func(summary, content string, noFork bool) Question {
		question, _ := QuestionOf(&module.Request{NoFork: noFork, Inputs: map[string]module.Input{
			"manifest": {Data: []byte(summary), Summary: true}, "content": {Data: []byte(content)},
		}})
		return question
	}
	if q := ask("sum", "private", false); strings.Contains(string(q), "private") || q != ask("sum", "other", true) || q == ask("other", "private", false) {
		t.Errorf("the question is %q", q)
	}
}

func TestAnswersThatWereNotAskedForEndTheConnection(t *testing.T) {
	calls, callWriter := io.Pipe()
	replies, replyWriter := io.Pipe()
	answer := encodeReply(firstCall, reply{response: &module.Response{Result: sample()}}).seal(kindAhead, firstCall)
	go func() {
		_, _ = readFrame(bufio.NewReader(calls))
		_, _ = replyWriter.Write(slices.Concat(answer, answer))
	}()
	client := NewClient(replies, callWriter)
	defer client.Close()
	if _, err := client.CallOne(WithLook(t.Context(), lookAt("reads")), Login, &module.Request{}); !errors.Is(err, ErrProtocol) {
		t.Errorf("got %v", err)
	}
}

func TestACallOutlastsItsLook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := connect(t, func(ctx context.Context, req *module.Request) *module.Response {
			if input, asks := req.Inputs["answer"]; asks {
				content, _ := input.Ask(ctx, "")
				_, err := io.ReadAll(content)
				return &module.Response{Result: value.NewDict().Set("failed", value.Bool(err != nil || ctx.Err() != nil)), OnlyLooked: true}
			}
			return byName(ctx, req)
		})
		look := lookAt("reads")
		answer := module.Input{Ask: func(ctx context.Context, _ string) (io.ReadCloser, error) {
			_, err := client.CallOne(ctx, Login, &module.Request{})
			if synctest.Wait(); look.Peek(0) != nil {
				t.Error("a call that serves the first has carried its look")
			}
			look.Cancel()
			synctest.Wait()
			return io.NopCloser(strings.NewReader("")), err
		}}
		response, err := client.CallOne(WithLook(t.Context(), look), Login, &module.Request{Inputs: map[string]module.Input{"answer": answer}})
		if err != nil || response.Result.Flag("failed") {
			t.Errorf("got %v, %v", response, err)
		}
	})
}
