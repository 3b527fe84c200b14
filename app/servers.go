package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mcptray/app/approval"
	"mcptray/app/approval/pins"
	"mcptray/app/approval/review"
	"mcptray/app/catalog"
	"mcptray/app/control"
	"mcptray/app/transport/wire"
	"mcptray/auth"
	"mcptray/auth/advice"
	"mcptray/discovery"
)

const shownLogLines = 15

// serverCalls answers the calls that show servers, and switch, configure and restart them.
type serverCalls struct{ *parts }

func (c serverCalls) list() control.ServerList {
	list := control.ServerList{Servers: []control.Server{}}
	for _, s := range c.book.All() {
		if s.Offer != nil {
			list.Servers = append(list.Servers, c.row(s))
		}
	}
	return list
}

func (c serverCalls) log(_ context.Context, id string) (control.Log, error) {
	if _, err := c.book.Get(id); err != nil {
		return control.Log{}, err
	}
	return control.Log{Lines: c.pool.Logs(id)}, nil
}

func (c serverCalls) show(_ context.Context, id string) (control.Detail, error) {
	s, err := c.current(id)
	if err != nil {
		return control.Detail{}, err
	}
	observed, log := c.observe(s), c.pool.Logs(id)
	detail := control.Detail{
		Server: s.Row(observed), Health: observed.Health, FollowTools: s.FollowTools, Projects: s.Projects,
		NotFor: s.NotFor, Ask: s.Ask, PlainSecrets: s.PlainSecrets(), Log: log[max(0, len(log)-shownLogLines):],
	}
	if len(s.OwnEntries)+len(s.NotIn) > 0 || !s.Withheld.IsZero() {
		detail.Audience = review.Audience(s.Choices)
	}
	if s.Offer.Usable() {
		draft, err := s.Draft(control.Choice{ID: id}, observed.Held)
		if err != nil {
			return detail, err
		}
		draft.Obstacle = c.launcherOf(s).Obstacle(draft.Launch)
		detail.Review, detail.Problems = new(review.Show(draft, c.reviewKey)), slices.Clone(s.Offer.Problems)
		detail.Profile, detail.Description = s.Offer.Profile, s.Offer.Description
		detail.Command, detail.Args, detail.URL = draft.Launch.Command, draft.Launch.Args, draft.Launch.URL
		if want, signIn := c.keeper.Account(id).State(); draft.Launch.OAuth != nil || want == approval.WantSignIn || signIn != nil {
			stated := auth.Client{RedirectURL: cmp.Or(draft.Launch.OAuth, &discovery.OAuth{}).RedirectURL}
			detail.CallbackURL = auth.NewSession(auth.Config{Server: id, Vault: c.vault, OAuth: stated}).RedirectURL()
		}
	}
	if s.Approval != nil {
		detail.Package = updates(c).describe(s)
		detail.Access = c.accessOf(s)
		detail.ApprovedAt, detail.Sharing = s.Approval.At, string(s.EffectiveSharing())
		detail.SharingReason = review.Sharing(s.EffectiveSharing())
	}
	if known := c.catalog.Summary(id); known.Lists != nil {
		lists := known.Lists
		detail.Protocol, detail.ToolList = lists.Protocol, toolList(known, s.ToolsOff)
		detail.Prompts, detail.Resources = len(lists.Items[catalog.Prompts]), len(lists.Items[catalog.Resources])
		detail.Problems = append(detail.Problems, lists.Dropped...)
	}
	return detail, nil
}

// toolList includes the held tools that only one client's instance has listed.
func toolList(known catalog.Summary, off []string) (tools []control.Tool) {
	position := map[string]int{}
	add := func(name string, definition []byte) *control.Tool {
		if _, listed := position[name]; !listed {
			position[name] = len(tools)
			fields := wire.Fields(definition)
			tool := control.Tool{Name: name, Description: fields.Text("description"), Off: slices.Contains(off, name)}
			tool.ReadOnly, tool.Destructive = wire.ToolHints(fields)
			tools = append(tools, tool)
		}
		return &tools[position[name]]
	}
	for _, item := range known.Lists.Items[catalog.Tools] {
		add(item.Key, item.JSON)
	}
	for _, change := range known.Held {
		if change.Kind == pins.Tool {
			add(change.Name, change.JSON).Held = true
		}
	}
	return tools
}

func (c serverCalls) setSwitch(ctx context.Context, request control.SwitchRequest) error {
	s, err := c.book.Get(request.ID)
	if err != nil {
		return err
	}
	known, tool := c.catalog.Summary(s.ID), request.Tool
	if tool != "" && s.Approval != nil {
		if tool = toolNamed(s, known, tool); tool == "" {
			return fmt.Errorf("%s has no tool named %q; %w", s.ID, request.Tool, seeTools(s.ID))
		}
	}
	if !request.On {
		return c.book.Restrict(s.ID, approval.Switch(tool, false))
	}
	if err = c.book.Change(s.ID, approval.Switch(tool, true)); err == nil && known.Lists == nil {
		_, err = c.connect(ctx, s.ID)
	}
	return err
}

// toolNamed takes the server's own name for a tool, or the one that clients see. It returns the former, or "".
func toolNamed(s approval.Server, known catalog.Summary, name string) string {
	for _, name := range []string{name, strings.TrimPrefix(name, s.ID+"__")} {
		listed := known.Lists != nil && slices.ContainsFunc(toolList(known, nil), func(tool control.Tool) bool { return tool.Name == name })
		if listed || slices.Contains(s.ToolsOff, name) {
			return name
		}
	}
	return ""
}

func (c serverCalls) configure(_ context.Context, options control.ServerOptions) error {
	if err := c.checkAsked(options); err != nil {
		return err
	}
	return c.book.Change(options.ID, approval.Configure(options))
}

func (c serverCalls) restart(ctx context.Context, id string) (control.Server, error) {
	s, err := c.current(id)
	if err != nil {
		return control.Server{}, err
	} else if s.Approval != nil && !s.Served() {
		return control.Server{}, fmt.Errorf("%s cannot be started: %s", id, c.row(s).Reason)
	}
	c.forgetLogin()
	c.keeper.Account(id).Want("")
	if err := c.book.Change(id, approval.Restart); err != nil {
		return control.Server{}, err
	}
	return c.connect(ctx, id)
}

func (c serverCalls) cancelStart(_ context.Context, id string) error {
	if _, err := c.book.Get(id); err != nil {
		return err
	} else if !c.pool.CancelStart(id) {
		return fmt.Errorf("%s is not starting, so there is nothing to cancel", id)
	}
	return nil
}

func seeTools(id string) advice.Step {
	return advice.Step{
		Terminal: "`mcptray show " + id + "` lists its tools",
		Window:   "its Tools tab lists them",
	}
}
