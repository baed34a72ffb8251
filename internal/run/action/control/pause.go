package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/run/action"
	"muster/internal/run/event"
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
func Pause() action.Action {
	return action.Action{Traits: harmless(action.Acts), Run: pause, Once: true}
}

func pause(ctx context.Context, t *action.Task) (*value.Dict, error) {
	var a pauseArgs
	if err := t.Bind(&a); err != nil {
		return nil, err
	}
	start, result := time.Now(), pauseResult{Echo: a.Echo}
	in, _ := t.Terminal.Streams()
	p := pausing{t, openKeyboard(in)}
	if p.keys != nil {
		defer p.keys.close()
	}
	var err error
	if a.Minutes.Set || a.Seconds.Set {
		err = p.wait(ctx, a)
	} else {
		result.UserInput, err = p.ask(ctx, a)
	}
	if errors.Is(err, errInterruptKey) {
		err = p.continueOrAbort(ctx)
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

// pausing is a pause under way. It has no keys when nobody can answer.
type pausing struct {
	*action.Task
	keys *keyboard
}

func (p pausing) say(text string) {
	p.Bus.Emit(event.Message{Text: text, Prompt: true})
	p.Bus.Flush()
}

func (a pauseArgs) hiddenNote() string {
	if a.Echo {
		return ""
	}
	return " (output is hidden)"
}

func (p pausing) prompt(a pauseArgs) string {
	return fmt.Sprintf("[%s]\n%s%s:", p.Event.Name, cmp.Or(a.Prompt, "Press enter to continue, Ctrl+C to interrupt"), a.hiddenNote())
}

func (p pausing) wait(ctx context.Context, a pauseArgs) error {
	const keysHint = "(ctrl+C then 'C' = continue early, ctrl+C then 'A' = abort)"
	if p.keys != nil {
		if err := p.keys.expectKeys(); err != nil {
			return err
		}
	}
	seconds := max(1, 60*int(a.Minutes.Value)+int(a.Seconds.Value))
	p.say(fmt.Sprintf("Pausing for %d seconds%s", seconds, a.hiddenNote()))
	if p.keys != nil || a.Prompt != "" {
		p.say(keysHint)
	}
	length := time.Duration(seconds) * time.Second
	if p.keys == nil {
		return action.Sleep(ctx, length)
	}
	if a.Prompt != "" {
		p.say(p.prompt(a))
	}
	timed, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	if _, _, err := p.keys.readUntil(timed, ""); timed.Err() == nil {
		return err
	}
	return ctx.Err()
}

func (p pausing) ask(ctx context.Context, a pauseArgs) (value.Str, error) {
	if p.keys == nil {
		p.Warnf("Not waiting for response to prompt as stdin is not interactive")
		return value.Str{}, nil
	}
	if err := p.keys.expectLine(a.Echo); err != nil {
		return value.Str{}, err
	}
	p.say(p.prompt(a))
	typed, _, err := p.keys.readUntil(ctx, "\r\n")
	answer := value.String(typed).Marked(value.Unsafe)
	if !a.Echo {
		p.Bus.AddSecret(typed)
		answer = answer.Marked(value.Secret)
	}
	return answer, err
}

func (p pausing) continueOrAbort(ctx context.Context) error {
	if err := p.keys.expectKeys(); err != nil {
		return err
	}
	p.say("Press 'C' to continue the play or 'A' to abort")
	_, key, err := p.keys.readUntil(ctx, "cCaA")
	if key == 'a' || key == 'A' || errors.Is(err, errInterruptKey) {
		return errors.New("user requested abort!")
	}
	return err
}
