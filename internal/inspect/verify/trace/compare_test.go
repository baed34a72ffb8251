package trace

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"muster/internal/base/value"
)

func parse(t *testing.T, text string) *value.Dict {
	t.Helper()
	v, err := value.ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	dict, _ := v.(*value.Dict)
	return dict
}

func TestMismatches(t *testing.T) {
	one := func(status, args, result string) *Result {
		return &Result{Items: []Item{NewItem(status, parse(t, result), parse(t, args), "")}, Unrendered: []string{"that"}}
	}
	loop := func(statuses ...string) *Result {
		r := &Result{Loop: true}
		for _, status := range statuses {
			r.Items = append(r.Items, Item{Status: status})
		}
		return r
	}
	for name, c := range map[string]struct {
		pair Pair
		want string
	}{
		"the order of keys": {Pair{one(OK, `{"a": 1, "b": 2}`, `{}`), one(OK, `{"b": 2, "a": 1}`, `{}`)}, ""},
		"an expression":     {Pair{one(OK, `{"that": "1"}`, `{}`), one(OK, `{"that": "{{ n }}"}`, `{}`)}, ""},
		"a type":            {Pair{one(OK, `{"a": 1, "b": "2"}`, `{}`), one(OK, `{"a": true, "b": 2}`, `{}`)}, `0 args.a:0 1 True; 0 args.b:0 '2' 2`},
		"null and absent":   {Pair{one(OK, `{"a": null}`, `{}`), one(OK, `{}`, `{}`)}, "0 args.a:0 None absent"},
		"deep down":         {Pair{one(OK, `{"a": [0, {"b": "x"}]}`, `{}`), one(OK, `{"a": [0, {"b": "y"}]}`, `{}`)}, "0 args.a[1].b:0 'x' 'y'"},
		"each line":         {Pair{one(OK, `{"a": "1\n2\n3"}`, `{}`), one(OK, `{"a": "0\n2\n3\n"}`, `{}`)}, `0 args.a:1 '1\n' '0\n'; 0 args.a:3 '3' '3\n'`},
		"a line more":       {Pair{one(OK, `{"a": "1\n"}`, `{}`), one(OK, `{"a": "1\n2\n3\n"}`, `{}`)}, `0 args.a:2 absent '2\n'; 0 args.a, number of lines:0 1 3`},
		"a status":          {Pair{one(Failed, `null`, `{}`), one(Changed, `{}`, `{}`)}, "0 status:0 'failed' 'changed'"},
		"headers of a diff": {Pair{
			one(Changed, `{}`, `{"diff": [{"before": "", "after": "a", "after_header": "/tmp/1"}, {"before": "same", "after": "same"}]}`),
			one(Changed, `{}`, `{"diff": {"before": "", "after": "a"}}`),
		}, ""},
		"a diff":          {Pair{one(Changed, `{}`, `{"diff": {"prepared": "a"}}`), one(Changed, `{}`, `{"diff": {"prepared": "b"}}`)}, "0 diff.prepared:0 'a' 'b'"},
		"an item":         {Pair{loop(OK, OK), loop(OK, Skipped)}, "2 status:0 'ok' 'skipped'"},
		"an item more":    {Pair{loop(OK), loop(OK, OK)}, "0 items:0 1 2"},
		"an empty loop":   {Pair{one(Skipped, `null`, `{}`), loop(OK)}, "0 status:0 'skipped' 'ok'"},
		"only one engine": {Pair{nil, loop(OK, Changed)}, "0 status:0 'not reached' 'changed'"},
	} {
		show := func(v value.Value) string {
			if v == nil {
				return "absent"
			}
			return value.Repr(v)
		}
		var got []string
		for _, m := range c.pair.Mismatches() {
			got = append(got, fmt.Sprintf("%d %s%s:%d %s %s", m.Item, m.Of, m.Path, m.Line, show(m.Ansible), show(m.Muster)))
		}
		if text := strings.Join(got, "; "); text != c.want {
			t.Errorf("%s: got %s, want %s", name, text, c.want)
		}
	}
}

func results(lines string) (list []*Result) {
	for _, line := range lines {
		list = append(list, &Result{Task: Task{Place: Place{"site.yml", int(line)}}})
	}
	return list
}

func TestAlignGoesOnAtTheNearestSharedTask(t *testing.T) {
	for _, c := range [][3]string{{"abc", "abc", "abc"}, {"axbxc", "abxc", "a<bxc"}, {"ab", "ba", ">a<"}, {"abcd", "axyd", "a<<>>d"}, {"", "a", ">"}} {
		got := ""
		for _, pair := range Align(results(c[0]), results(c[1])) {
			switch {
			case pair.Muster == nil:
				got += "<"
			case pair.Ansible == nil:
				got += ">"
			default:
				got += string(rune(pair.Muster.Line))
			}
		}
		if got != c[2] {
			t.Errorf("%q: got %s", c, got)
		}
	}
}

func TestAlignKeepsEveryResultInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	some := func() (lines string) {
		for range random.IntN(12) {
			lines += string(rune('a' + random.IntN(4)))
		}
		return lines
	}
	for range 500 {
		ansible, muster := results(some()), results(some())
		var left, right []*Result
		for _, pair := range Align(ansible, muster) {
			if pair.Ansible != nil && pair.Muster != nil && pair.Ansible.Line != pair.Muster.Line {
				t.Fatalf("line %d is paired with %d", pair.Ansible.Line, pair.Muster.Line)
			}
			left, right = append(left, pair.Ansible), append(right, pair.Muster)
		}
		absent := func(r *Result) bool { return r == nil }
		if !slices.Equal(slices.DeleteFunc(left, absent), ansible) || !slices.Equal(slices.DeleteFunc(right, absent), muster) {
			t.Fatal("a result was lost or moved")
		}
	}
}
