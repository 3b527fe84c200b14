package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
)

// NoSubcommand refuses any argument to a command that has subcommands, as a mistyped one.
func NoSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], words.OrList(near))
	}
	return fmt.Errorf("unknown command %q", args[0])
}

// AddHelp adds cobra's own command, changed so that a mistyped topic is wrong usage.
func AddHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = func(_ *cobra.Command, topic []string) error {
			nearest, rest, _ := root.Find(topic)
			return NoSubcommand(nearest, rest)
		}
	}
}

// AsInUse checks the arguments against the command's usage line, such as "enable ID [TOOL]"
// or "remove ID...". It repeats none of them, since a stray one may be a secret.
func AsInUse(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	for i, name := range names {
		if !strings.HasPrefix(name, "[") && (i >= len(args) || args[i] == "") {
			return fmt.Errorf("%s is missing", strings.TrimSuffix(name, "..."))
		}
	}
	if len(args) > len(names) && !strings.Contains(cmd.Use, "...") {
		return errors.New("too many arguments")
	}
	return nil
}

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []string
}

func ChoiceFlag[T ~string](cmd *cobra.Command, value *T, name, usage string, allowed ...string) {
	cmd.Flags().Var(choice[T]{value, allowed}, name, usage+": "+words.OrList(allowed))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Type() string { return "word" }

func (c choice[T]) Set(word string) error {
	*c.value = T(strings.ToLower(word))
	return CheckOneOf(c.String(), c.allowed)
}

func CheckOneOf(word string, allowed []string) error {
	if !slices.Contains(allowed, word) {
		return terminal.Misusef("use %s, not %q", words.OrList(allowed), word)
	}
	return nil
}
