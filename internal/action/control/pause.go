package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"muster/internal/action"
	"muster/internal/event"
	"muster/internal/module"
	"muster/internal/value"
)

type pauseArgs struct {
	Echo    bool                `arg:"echo" default:"true"`
	Minutes module.Opt[float64] `arg:"minutes"`
	Seconds module.Opt[float64] `arg:"seconds"`
	Prompt  string              `arg:"prompt"`
}

func (pauseArgs) Rules() module.Rules {
	return module.Rules{Exclusive: [][]string{{"minutes", "seconds"}}}
}

type pauseResult struct {
	Changed   bool        `key:"changed"`
	RC        int         `key:"rc"`
	Stderr    string      `key:"stderr"`
	Stdout    string      `key:"stdout"`
	Start     value.Value `key:"start"`
	Stop      value.Value `key:"stop"`
	Delta     int         `key:"delta"`
	Echo      bool        `key:"echo"`
	UserInput value.Str   `key:"user_input"`
}

// Pause waits for a time, or for an answer.
func Pause() action.Action { return action.Action{Run: pause, Once: true} }

func pause(ctx context.Context, t *action.Task) (*value.Dict, error) {
	var a pauseArgs
	if err := t.Bind(&a); err != nil {
		return nil, err
	}
	hiddenNote := ""
	if !a.Echo {
		hiddenNote = " (output is hidden)"
	}
	prompt := fmt.Sprintf("[%s]\n%s%s:", t.Event.Name, cmp.Or(a.Prompt, "Press enter to continue, Ctrl+C to interrupt"), hiddenNote)
	start, result := time.Now(), pauseResult{Echo: a.Echo}
	var err error
	if a.Minutes.Set || a.Seconds.Set {
		seconds := max(1, 60*int(a.Minutes.Value)+int(a.Seconds.Value))
		t.Bus.Emit(event.Message{Text: fmt.Sprintf("Pausing for %d seconds%s", seconds, hiddenNote)})
		if a.Prompt != "" {
			t.Bus.Emit(event.Message{Text: prompt})
		}
		err = action.Sleep(ctx, time.Duration(seconds)*time.Second)
	} else {
		result.UserInput, err = askToGoOn(ctx, t, prompt, !a.Echo)
	}
	elapsed := time.Since(start)
	length, unit := elapsed.Minutes(), "minutes"
	if a.Seconds.Set {
		length, unit = elapsed.Seconds(), "seconds"
	}
	result.Stdout = fmt.Sprintf("Paused for %s %s", value.Text(value.Float(math.Round(length*100)/100)), unit)
	result.Start, result.Stop, result.Delta = localTime(start), localTime(time.Now()), int(elapsed.Seconds())
	return value.From(result).(*value.Dict), err
}

func localTime(t time.Time) value.Value { return value.String(t.Format("2006-01-02 15:04:05.000000")) }

func askToGoOn(ctx context.Context, t *action.Task, prompt string, hidden bool) (value.Str, error) {
	typed, err := t.Terminal.Ask(ctx, prompt+"\n", hidden)
	if errors.Is(err, action.ErrNoTerminal) {
		t.Warnf("Not waiting for response to prompt as stdin is not interactive")
		return value.Str{}, nil
	}
	answer := value.String(typed).Marked(value.Unsafe)
	if hidden {
		t.Bus.AddSecret(typed)
		answer = answer.Marked(value.Secret)
	}
	return answer, err
}
