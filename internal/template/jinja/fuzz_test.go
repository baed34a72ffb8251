package jinja

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// checkCase holds for any input: no panic, a position in every error, and no result that would be evaluated again.
func checkCase(t *testing.T, setting *value.Dict, line string) {
	for _, profile := range profiles() {
		v, err := runCase(&Env{Profile: profile}, setting, line)
		if err != nil {
			if !diag.PosOf(err).IsValid() {
				t.Errorf("%s %q: no position in %v", profile.Name, line, err)
			}
			continue
		}
		value.MapStrings(v, func(s value.Str) value.Str {
			if isLive(s) {
				t.Errorf("%s %q: the result %q is a trusted template", profile.Name, line, s.S)
			}
			return s
		})
	}
}

func FuzzEvaluate(f *testing.F) {
	setting := trusted(f, readTestdata(f, "setting.json"))
	for line := range slices.Chunk(lines(readTestdata(f, "cases.txt")), 5) {
		f.Add(line[0])
	}
	f.Fuzz(func(t *testing.T, line string) { checkCase(t, setting, line) })
}

func TestMangledCasesFailCleanly(t *testing.T) {
	random, setting := rand.New(rand.NewPCG(1, 2)), trusted(t, readTestdata(t, "setting.json"))
	token := regexp.MustCompile(`\w+|'[^']*'|.`)
	operands := strings.Fields("none nope 0 -1 1.5 9223372036854775807 -9223372036854775808 2**70 '' 'é' [] [nope] {} () d l s omit range now()")
	cases := lines(readTestdata(t, "cases.txt"))
	for range 6000 {
		tokens := token.FindAllString(cases[random.IntN(len(cases))], -1)
		at := 3 + random.IntN(len(tokens)-3)
		if random.IntN(4) == 0 {
			tokens = slices.Delete(tokens, at, at+1)
		} else {
			tokens[at] = operands[random.IntN(len(operands))]
		}
		checkCase(t, setting, strings.Join(tokens, ""))
	}
}

func TestIdentitiesHold(t *testing.T) {
	random, env := rand.New(rand.NewPCG(3, 4)), &Env{Profile: compat.Current()}
	number := func() value.Value { return value.Int(int64(random.Uint64()) >> random.IntN(64)) }
	for range 500 {
		text := make([]rune, random.IntN(12))
		for i := range text {
			text[i] = []rune("ab ,é{%#}'\"\\\n")[random.IntN(13)]
		}
		vars := value.NewDict().Set("a", number()).Set("b", number()).Set("k", value.Int(random.IntN(30)-15)).Set("s", value.String(string(text)))
		for _, identity := range []string{
			"b == 0 or a // b * b + a % b == a",
			"(a * b) | string | int == b * a",
			"('%x' % a) | int(base=16) == a",
			"s[:k] ~ s[k:] == s",
			"s[::-1] | reverse == s | list | join",
			"s.split(',') | join(',') == s and s.rsplit(',') == s.split(',')",
			"s | batch(3) | sum(start=[]) == s | slice(3) | sum(start=[])",
			fmt.Sprint(value.Repr(value.String(string(text))), " == s"),
		} {
			if v, err := evaluator(env, vars).Resolve(written("{% set holds = " + identity + " %}{{ holds }}")); v != value.Bool(true) {
				t.Fatalf("%s with %s: got %v, %v", identity, value.Repr(vars), v, err)
			}
		}
	}
}
