package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"muster/internal/session"
)

// stringFlags are those of `vault encrypt_string`.
type stringFlags struct {
	names          []string
	stdinName      string
	ask, showInput bool
}

func (f *stringFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.names, "name", "n", nil, "variable `name` for each TEXT in turn")
	flags.StringVar(&f.stdinName, "stdin-name", "", "read the text from standard input, and give it this variable `name`")
	flags.BoolVarP(&f.ask, "prompt", "p", false, "ask for the name and the text")
	flags.BoolVar(&f.showInput, "show-input", false, "show the text as it is typed at --prompt")
}

type namedText struct{ name, text string }

func (v *vaultRun) encryptStrings(ctx context.Context, args []string) error {
	seal, err := v.newSealer(ctx)
	if err != nil {
		return err
	}
	texts, err := v.textsToEncrypt(ctx, args)
	if err != nil {
		return err
	}
	var out strings.Builder
	for _, t := range texts {
		if t.text == "" {
			return session.BadOptions("The plaintext was empty, not encrypting")
		}
		sealed, err := seal([]byte(t.text))
		if err != nil {
			return err
		}
		if t.name != "" {
			out.WriteString(t.name + ": ")
		}
		out.WriteString("!vault |\n")
		for line := range strings.Lines(string(sealed)) {
			out.WriteString("          " + line)
		}
	}
	return v.succeeded("Encryption", v.write(cmp.Or(v.output, "-"), []byte(out.String()), private))
}

func (v *vaultRun) textsToEncrypt(ctx context.Context, args []string) (texts []namedText, err error) {
	f := v.strings
	fromStdin := slices.Contains(args, "-") || f.stdinName != "" || len(args) == 0 && !f.ask
	switch first := (namedText{name: f.stdinName}); {
	case fromStdin && f.ask:
		return nil, session.BadOptions("The --prompt option is not supported if also reading input from stdin")
	case fromStdin:
		data, err := v.read(ctx, "-")
		if err != nil {
			return nil, err
		}
		texts = append(texts, namedText{first.name, string(data)})
	case f.ask:
		if first.name, err = v.Prompt(ctx, "Variable name (enter for no name): ", false); err != nil {
			return nil, err
		}
		question := "String to encrypt (hidden): "
		if f.showInput {
			question = "String to encrypt:"
		}
		if first.text, err = v.Prompt(ctx, question, !f.showInput); err != nil {
			return nil, err
		}
		texts = append(texts, first)
	}
	for i, text := range slices.DeleteFunc(args, func(arg string) bool { return arg == "-" }) {
		if texts = append(texts, namedText{text: text}); i < len(f.names) {
			texts[len(texts)-1].name = f.names[i]
		}
	}
	return texts, nil
}
