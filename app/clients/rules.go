package clients

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcptray/app/clients/configfile"
	"mcptray/app/clients/toolrule"
	"mcptray/app/system/home"
)

// ruleStyle is how a client's settings deny tools from outside an entry.
type ruleStyle uint8

const (
	noRules ruleStyle = iota
	claudeRules
	geminiRules
	openCodeRules
)

// limits is what a client's settings keep one of its servers from doing.
type limits struct {
	withheld toolrule.Rule
	// notIn lists the projects in which the client does not use the server.
	notIn []string
	off   bool
}

// rules holds all the files in which a client may limit its servers.
type rules struct {
	main  *draft
	files []sideFile
}

func (lc *locator) rulesOf(main *draft, projects []string) rules {
	folder := filepath.Dir(main.path)
	files := []sideFile{{path: main.path, file: main.file}}
	if main.rules == claudeRules && folder == lc.home.User {
		folder = filepath.Join(folder, ".claude")
	}
	files = append(files, readSideFiles(folder, "", main.ruleFiles...)...)
	if main.id == "claude-code" {
		for _, managed := range []string{"/etc/claude-code", "/Library/Application Support/ClaudeCode"} {
			files = append(files, readSideFiles(managed, "", "managed-settings.json")...)
		}
	}
	for _, project := range projects {
		files = append(files, readSideFiles(project, project, main.projectFiles...)...)
	}
	return rules{main, files}
}

// limitsOf fails if the client's rules cannot be told, or would not hold for the entry once it is replaced.
func (r rules) limitsOf(e entry) (limits, error) {
	found := limits{withheld: e.filter(), off: e.excluded || e.offSwitch() != ""}
	for _, side := range r.files {
		if e.Project != "" && side.project != "" && side.project != e.Project {
			continue
		}
		if err := r.checkReplaceable(e, side); err != nil {
			return limits{}, err
		}
		override := fields(object(side.servers(r.main.site)[e.Key]))
		rule, off := side.toolRule(r.main.rules, e.Key), side.switchesOff(e.Key)
		if side.project == "" || side.project == e.Project {
			found.withheld, found.off = found.withheld.And(rule), found.off || off
			continue
		}
		rule = rule.And(override.filter())
		if side.err != nil || off || rule.WithholdsAll() || override.launches() || override.offSwitch() != "" {
			found.notIn = append(found.notIn, side.project)
		} else {
			found.withheld = found.withheld.And(rule)
		}
	}
	projects := object(r.main.get("projects"))
	for _, project := range names(projects) {
		settings := object(projects[project])
		disabled := slices.Contains(texts(settings["disabledMcpServers"]), e.Key)
		overridden := e.Project == "" && (disabled || object(settings["mcpServers"])[e.Key] != nil)
		if overridden || project != e.Project && home.Within(project, e.Project) { // a project inside another is its own
			found.notIn = append(found.notIn, project)
		}
		found.off = found.off || disabled && e.Project == project
	}
	return found, nil
}

func (r rules) checkReplaceable(e entry, side sideFile) error {
	if side.err != nil && (side.project == "" || side.project == e.Project) {
		return fmt.Errorf("its rules are not known, as %w", side.err)
	}
	for _, list := range []string{"allowedMcpServers", "deniedMcpServers"} {
		for _, rule := range named(side.get(list)) {
			if object(rule)["serverName"] == nil {
				return fmt.Errorf("%s in %s goes by commands or URLs, which would change", list, side.path)
			}
		}
	}
	override := object(side.servers(r.main.site)[e.Key])
	if r.main.mergesEntries && side.path != cmp.Or(e.File, r.main.path) && slices.ContainsFunc(names(override), moves) {
		return fmt.Errorf("%s changes part of the same entry", side.path)
	}
	return nil
}

// blocked says which file keeps the client from loading the server of that key.
func (r rules) blocked(key string) string {
	for _, side := range r.files {
		if side.switchesOff(key) {
			return side.path
		}
	}
	return ""
}

func (s sideFile) switchesOff(key string) bool {
	lists := func(value any) bool {
		items, _ := value.([]any)
		return slices.ContainsFunc(items, func(item any) bool { return item == key || object(item)["serverName"] == key })
	}
	// Gemini CLI takes an empty list for no limit, and Claude Code for no server.
	allowed := s.get("allowedMcpServers")
	if len(texts(s.get("mcp", "allowed"))) > 0 {
		allowed = s.get("mcp", "allowed")
	}
	return allowed != nil && !lists(allowed) || lists(s.get("mcp", "excluded")) || lists(s.get("deniedMcpServers")) ||
		lists(s.get("disabledMcpServers")) || s.get(strings.ToLower(key), "enabled") == false && isSwitchFile(s.path)
}

func isSwitchFile(path string) bool { return filepath.Base(path) == geminiSwitches }

// filter reads the fields by which an entry limits its own tools.
func (f fields) filter() (rule toolrule.Rule) {
	byTool := object(f["tools"])
	// An empty list means no tool, except to Goose and Hermes.
	for _, list := range []any{f["includeTools"], f["enabled_tools"], f["tools"], f["available_tools"], byTool["include"]} {
		items, isList := list.([]any)
		if isList && (len(items) > 0 || f["available_tools"] == nil && byTool == nil) {
			rule = rule.And(toolrule.Rule{}.Deny("*").Allow(withoutParameters(texts(items))...))
		}
	}
	denied := texts(f["excludeTools"], f["disabled_tools"], f["disabledTools"], byTool["exclude"])
	for _, tool := range names(byTool) {
		if fields(object(byTool[tool])).offSwitch() != "" {
			denied = append(denied, tool)
		}
	}
	return rule.And(toolrule.Rule{}.Deny(denied...))
}

// withoutParameters cuts "query(sql)" down to the tool's name.
func withoutParameters(tools []string) []string {
	for i, tool := range tools {
		tools[i], _, _ = strings.Cut(tool, "(")
	}
	return tools
}

func (s sideFile) toolRule(style ruleStyle, key string) toolrule.Rule {
	switch style {
	case claudeRules:
		return s.claudeRule(key)
	case geminiRules:
		return s.claudeRule(key).And(s.geminiExclusions(key)).And(s.geminiPolicy(key)) // Qwen Code has both
	case openCodeRules:
		return s.openCodeRule(key)
	default:
		return toolrule.Rule{}
	}
}

func (s sideFile) claudeRule(key string) (rule toolrule.Rule) {
	server := "mcp__" + toolrule.Plain(key)
	for _, pattern := range withoutParameters(texts(s.get("permissions", "deny"))) {
		if pattern == server {
			pattern = "*"
		}
		rule = rule.Deny(toolrule.After(server+"__", pattern)...)
	}
	return rule
}

// geminiTools reads a name in Gemini CLI's settings as patterns for one server's tools.
func geminiTools(key, name string) []string {
	return append(toolrule.After("mcp_"+toolrule.Plain(key)+"_", name), toolrule.After(key+"__", name)...)
}

func (s sideFile) geminiExclusions(key string) (rule toolrule.Rule) {
	builtIn := []string{"run_shell_command", "web_fetch", "google_web_search", "save_memory", "ShellTool"}
	for _, name := range withoutParameters(texts(s.get("tools", "exclude"), s.get("excludeTools"))) {
		rule = rule.Deny(geminiTools(key, name)...)
		if !strings.HasPrefix(name, "mcp_") && !strings.Contains(name, "__") && !slices.Contains(builtIn, name) {
			rule = rule.Deny(name) // a bare name holds for every server
		}
	}
	return rule
}

// geminiPolicy applies the rules of a policy file by rising priority. A denial counts even if it has conditions.
func (s sideFile) geminiPolicy(key string) (rule toolrule.Rule) {
	policies, _ := s.get("rule").([]any)
	priority := func(policy any) float64 {
		number, _ := object(policy)["priority"].(json.Number)
		value, _ := number.Float64()
		return value
	}
	byPriority := func(a, b any) int { return cmp.Compare(priority(a), priority(b)) }
	for _, item := range slices.SortedStableFunc(slices.Values(policies), byPriority) {
		policy := object(item)
		var tools []string
		switch server, named := policy["mcpName"], texts(policy["toolName"]); {
		case server == nil:
			for _, name := range named {
				tools = append(tools, geminiTools(key, name)...)
			}
		case server != key && server != "*":
		case len(named) == 0:
			tools = []string{"*"}
		default:
			tools = named
		}
		if policy["decision"] == "deny" {
			rule = rule.Deny(tools...)
		} else if policy["argsPattern"] == nil && policy["modes"] == nil && policy["toolAnnotations"] == nil {
			rule = rule.Allow(tools...)
		}
	}
	return rule
}

// openCodeRule applies the settings of both generations, and then the default agent's. The last match wins.
func (s sideFile) openCodeRule(key string) (rule toolrule.Rule) {
	apply := func(pattern string, effect any) {
		prefix := toolrule.Plain(key) + "_"
		if byInput := object(effect); byInput != nil {
			effect = byInput["*"]
		}
		switch effect {
		case "deny", false:
			rule = rule.Deny(toolrule.After(prefix, strings.ReplaceAll(pattern, "?", "*"))...)
		case "allow", "ask", true:
			rule = rule.Allow(toolrule.After(prefix, pattern)...)
		}
	}
	agent := append(texts(s.get("default_agent")), "build")[0]
	for _, scope := range [][]string{nil, {"agent", agent}, {"agents", agent}} {
		for _, table := range []string{"tools", "permission"} {
			keys := append(slices.Clip(scope), table)
			if effect, forAll := s.get(keys...).(string); forAll {
				apply("*", effect)
			}
			for _, pattern := range s.namesAsWritten(keys) {
				apply(pattern, object(s.get(keys...))[pattern])
			}
		}
		for _, item := range named(s.get(append(slices.Clip(scope), "permissions")...)) {
			apply(strings.Join(texts(object(item)["action"]), ""), object(item)["effect"])
		}
	}
	return rule
}

func (s sideFile) namesAsWritten(keys []string) []string {
	members, offsets := names(object(s.get(keys...))), map[string]int{}
	for _, name := range members {
		offsets[name] = s.file.Offset(configfile.Keys(keys...).Then(configfile.Step{Key: name}))
	}
	slices.SortFunc(members, func(a, b string) int { return offsets[a] - offsets[b] })
	return members
}
