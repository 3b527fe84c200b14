// Package toolcmd has the commands that list and call tools, as an MCP client of the gateway.
package toolcmd

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcptray/app/cli/command"
	"mcptray/app/cli/terminal"
	"mcptray/app/cli/words"
	"mcptray/app/control"
	"mcptray/app/control/plain"
	"mcptray/app/transport/hello"
	"mcptray/app/transport/oneshot"
	"mcptray/app/transport/wire"
)

// shellClient is the id under which `tools` and `call` get a profile, and appear in the activity.
const shellClient = "mcptray-cli"

func Tools(run *command.Run) *cobra.Command {
	var client string
	cmd := run.ServerCommand("tools [ID]", "List the tools that can be called", func(ids []string) error {
		tools, err := findTools(run, client, ids)
		if err != nil {
			return err
		}
		return run.Out.Report(struct {
			Tools []oneshot.Tool `json:"tools"`
		}{terminal.OrEmpty(tools)}, func() { sayCallableTools(run.Out, tools, len(ids) > 0) })
	})
	run.ClientFlag(cmd, &client, "list what the client with this `id` may call (default "+shellClient+")")
	return cmd
}

// findTools asks each server's own endpoint, which lists its tools also to a client in search mode.
func findTools(run *command.Run, client string, ids []string) (all []oneshot.Tool, err error) {
	if len(ids) > 0 {
		if err := checkServed(run, ids[0]); err != nil {
			return nil, err
		}
		return toolsOf(run, client, ids[0])
	}
	list, err := command.Call(run, control.ListServers, control.None{})
	for _, server := range list.Servers {
		if server.Tools == 0 { // asking would start a server that has never been listed
			continue
		}
		tools, err := toolsOf(run, client, server.ID)
		if err != nil {
			return nil, err
		}
		all = append(all, tools...)
	}
	return all, err
}

func toolsOf(run *command.Run, client, server string) ([]oneshot.Tool, error) {
	connection, err := dial(run, client, server)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	return connection.Tools(run.Ctx, server)
}

// checkServed starts the gateway, and gives the reasons that the gateway keeps from clients.
func checkServed(run *command.Run, id string) error {
	server, err := command.Call(run, control.ShowServer, id)
	switch {
	case err != nil:
		return err
	case !server.Approved:
		return fmt.Errorf("%s is not approved; run `mcptray approve %[1]s` first", id)
	case server.Off:
		return fmt.Errorf("%s is switched off; run `mcptray enable %[1]s` first", id)
	case server.State == control.Changed:
		return fmt.Errorf("%s has changed since it was approved; run `mcptray approve %[1]s` first", id)
	}
	return nil
}

func dial(run *command.Run, client, server string) (*oneshot.Client, error) {
	folder, _ := os.Getwd() // without one, it is in no project
	who := hello.Hello{Client: words.Either(client == "", shellClient, client), Server: server, Folder: folder, Env: os.Environ()}
	return oneshot.Dial(run.Ctx, run.Home.Socket(), who)
}

func sayCallableTools(out *terminal.Printer, tools []oneshot.Tool, withArguments bool) {
	if len(tools) == 0 {
		out.Say("No tools can be called from here. `mcptray list` and `mcptray clients profile` say why.")
		return
	}
	t := terminal.Table{{"SERVER", "TOOL", "KIND", "DESCRIPTION"}}
	for _, tool := range tools {
		kind := words.Either(tool.ReadOnly, "read-only", words.Either(tool.Destructive, "destructive", "-"))
		usage := tool.Name + words.Only(withArguments, argumentNames(tool))
		t.Row(tool.Server, usage, kind, plain.Short(tool.Description, 70))
	}
	out.Table(t)
}

func Call(run *command.Run) *cobra.Command {
	var client, given string
	cmd := run.ServerCommand("call ID TOOL [NAME=VALUE...]", "Call a tool and print its result", func(args []string) error {
		arguments, err := jsonArguments(given)
		if err != nil {
			return err
		}
		return callTool(run, client, args[0], args[1], arguments, args[2:])
	})
	cmd.Long = `Call a tool and print its result. The exit status is 1 if that is an error.
A VALUE is text if the tool takes text there, and otherwise JSON. The call is guarded as any client's is.`
	cmd.Example = `  mcptray call files read_text_file path=/home/me/notes/todo.md head=5
  mcptray call git git_log --args '{"repo_path": ".", "max_count": 3}'
  mcptray call notes create --args - < note.json`
	cmd.Flags().StringVar(&given, "args", "", "the arguments as a `JSON` object; - reads it from stdin")
	run.ClientFlag(cmd, &client, "call as the client with this `id` (default "+shellClient+")")
	return cmd
}

func callTool(run *command.Run, client, server, name string, arguments wire.Object, pairs []string) error {
	if err := checkPairs(pairs); err != nil {
		return err
	}
	if err := checkServed(run, server); err != nil {
		return err
	}
	connection, err := dial(run, client, server)
	if err != nil {
		return err
	}
	defer connection.Close()
	tools, err := connection.Tools(run.Ctx, server)
	if err != nil {
		return err
	}
	tool := toolCalled(tools, server, name)
	if err := addPairs(&arguments, pairs, tool); err != nil {
		return err
	}
	result, err := connection.Call(run.Ctx, tool.Name, arguments)
	if err != nil {
		return fmt.Errorf("%w%s", err, words.Only(tool.Server == "", "\n`mcptray tools "+server+"` lists what can be called."))
	}
	return sayResult(run.Out, result)
}

// toolCalled also knows a tool by the name that clients see. One that is not listed has only its name,
// and is called all the same, so that the gateway says why it cannot be.
func toolCalled(tools []oneshot.Tool, server, name string) oneshot.Tool {
	for _, name := range []string{name, strings.TrimPrefix(name, server+"__")} {
		if i := slices.IndexFunc(tools, func(tool oneshot.Tool) bool { return tool.Name == name }); i >= 0 {
			return tools[i]
		}
	}
	return oneshot.Tool{Name: name}
}

func sayResult(out *terminal.Printer, result oneshot.Result) error {
	if out.AsJSON {
		out.JSON(result.JSON())
	} else {
		texts, otherTypes := result.Texts()
		for _, text := range texts {
			out.Block("", text)
		}
		for _, kind := range otherTypes {
			terminal.Note("The result has a part of the type %s, which only --json prints.", kind)
		}
	}
	if result.Failed() {
		return errors.New("the tool reported an error")
	}
	return nil
}
