package clients

import (
	"mcptray/app/clients/configfile"
	"mcptray/discovery/variable"
)

// client is one row of the catalog.
type client struct {
	id, name string
	// places are the files that it may use, the current one first.
	places []place
	// signs are programs on PATH, or paths, that show it is installed when none of its folders does.
	signs  []string
	format configfile.Format
	// key holds the servers, at the top level. It is "mcpServers" if empty.
	key       string
	shape     shape
	variables variable.Syntax
	refuses   liberty
	// header is what a new file must begin with.
	header string
	rules  ruleStyle
	// ruleFiles limit its servers, and projectLists name the folders where it was used. Both are beside its main file.
	ruleFiles, projectLists []string
	// projectFiles are inside a project, and hold servers or rules.
	projectFiles []string
	// mergesEntries is set if an entry in another of its files changes single fields of one with the same key.
	mergesEntries bool

	toolCap  int
	verified bool
}

// liberty is a departure from strict JSON that a client is known to refuse.
type liberty uint8

const (
	byteOrderMarks liberty = 1 << iota
	comments
	trailingCommas
)

const (
	claudeDesktopFile = "claude_desktop_config.json"
	clineFile         = "settings/cline_mcp_settings.json"
	geminiSwitches    = "mcp-server-enablement.json"
)

// catalog holds only constants, so it costs nothing at program start.
var catalog = []client{
	{
		id: "claude-desktop", name: "Claude Desktop", variables: noVariables,
		signs: []string{"/Applications/Claude.app"},
		places: []place{
			{on: windows, dir: "LOCAL/Packages/Claude_*", file: "LocalCache/Roaming/Claude/" + claudeDesktopFile},
			{dir: "APP/Claude", file: claudeDesktopFile},
			{on: linux, dir: "APP/claude", file: claudeDesktopFile},
		},
	},
	{
		id: "claude-code", name: "Claude Code", shape: typed, variables: variable.Braced,
		refuses: comments | trailingCommas, verified: true, rules: claudeRules,
		ruleFiles:    []string{"settings.json", "settings.local.json"},
		projectFiles: []string{".mcp.json", ".claude/settings.json", ".claude/settings.local.json"},
		signs:        []string{"claude", "~/.claude"},
		places:       []place{{dir: "$CLAUDE_CONFIG_DIR", file: ".claude.json"}, {dir: "~", file: ".claude.json"}},
	},
	{
		id: "cursor", name: "Cursor", variables: vsCodeVariables, projectFiles: []string{".cursor/mcp.json"},
		signs:  []string{"cursor", "/Applications/Cursor.app"},
		places: []place{{dir: "~/.cursor", file: "mcp.json"}},
	},
	{id: "windsurf", name: "Windsurf", variables: variable.EnvColon | variable.FileColon, toolCap: 100, places: []place{
		{dir: "~/.codeium/windsurf", file: "mcp_config.json"},
	}},
	{id: "windsurf-jetbrains", name: "Windsurf for JetBrains", places: []place{
		{dir: "~/.codeium", file: "mcp_config.json", alsoMadeBy: "windsurf"},
	}},
	{
		id: "devin", name: "Devin Desktop", variables: variable.EnvColon | variable.FileColon, toolCap: 100,
		places: []place{
			{on: unix, dir: "~/.config/devin", file: "mcp_config.json"},
			{on: windows, dir: "APP/devin", file: "mcp_config.json"},
		},
	},
	{
		id: "vscode", name: "VS Code", key: "servers", shape: typed, variables: vsCodeVariables, toolCap: 128,
		signs: []string{"code"}, projectFiles: []string{".vscode/mcp.json"},
		places: []place{
			{dir: "APP/Code/User", file: "mcp.json"},
			{on: linux, dir: flatpak + "com.visualstudio.code/config/Code/User", file: "mcp.json"},
		},
	},
	{
		id: "vscode-insiders", name: "VS Code Insiders", key: "servers", shape: typed, variables: vsCodeVariables,
		toolCap: 128, signs: []string{"code-insiders"},
		places: []place{{dir: "APP/Code - Insiders/User", file: "mcp.json"}},
	},
	{
		id: "vscode-server", name: "VS Code Server", key: "servers", shape: typed, variables: vsCodeVariables,
		toolCap: 128,
		places:  []place{{dir: "~/.vscode-server", file: "data/User/mcp.json"}},
	},
	{
		id: "visual-studio", name: "Visual Studio", key: "servers", shape: typed,
		signs:  []string{"LOCAL/Microsoft/VisualStudio"},
		places: []place{{on: windows, dir: "~", file: ".mcp.json", sharedFile: true}},
	},
	{id: "jetbrains-ai", name: "JetBrains AI Assistant", signs: []string{jetBrainsOptions}, places: []place{
		{dir: "~/.ai/mcp", file: "mcp.json"},
	}},
	{id: "junie", name: "Junie", places: []place{{dir: "~/.junie", file: "mcp/mcp.json"}}},
	{id: "copilot-jetbrains", name: "GitHub Copilot for JetBrains", key: "servers", places: []place{
		{on: unix, dir: "~/.config/github-copilot/intellij", file: "mcp.json"},
		{on: windows, dir: "LOCAL/github-copilot/intellij", file: "mcp.json"},
	}},
	{id: "copilot-xcode", name: "GitHub Copilot for Xcode", key: "servers", places: []place{
		{on: macOS, dir: "~/.config/github-copilot/xcode", file: "mcp.json"},
	}},
	{
		id: "copilot-cli", name: "GitHub Copilot CLI", shape: copilot, variables: shellVariables, verified: true,
		signs: []string{"copilot"}, ruleFiles: []string{"settings.json"}, projectLists: []string{"config.json"},
		projectFiles: []string{".mcp.json", ".github/mcp.json"},
		places: []place{
			{dir: "$COPILOT_HOME", file: "mcp-config.json"},
			{dir: "~/.copilot", file: "mcp-config.json"},
		},
	},
	{id: "warp", name: "Warp", variables: variable.Braced, places: []place{{dir: "~/.warp", file: ".mcp.json"}}},
	{
		id: "codex", name: "Codex and ChatGPT", format: configfile.TOML, key: "mcp_servers", variables: noVariables,
		verified: true, projectFiles: []string{".codex/config.toml"}, mergesEntries: true, signs: []string{"codex"},
		places: []place{{dir: "$CODEX_HOME", file: "config.toml"}, {dir: "~/.codex", file: "config.toml"}},
	},
	{
		id: "gemini-cli", name: "Gemini CLI", variables: shellVariables | variable.Percent,
		refuses: byteOrderMarks | trailingCommas, verified: true, signs: []string{"gemini"}, rules: geminiRules,
		ruleFiles: []string{geminiSwitches, "policies/*.toml"}, projectLists: []string{"trustedFolders.json"},
		projectFiles: []string{".gemini/settings.json", ".gemini/policies/*.toml"},
		places: []place{
			{dir: "$GEMINI_CLI_HOME/.gemini", file: "settings.json"},
			{dir: "~/.gemini", file: "settings.json", alsoMadeBy: "antigravity"},
		},
	},
	{
		id: "qwen-code", name: "Qwen Code", variables: shellVariables, signs: []string{"qwen"}, rules: geminiRules,
		projectLists: []string{"trustedFolders.json"}, projectFiles: []string{".qwen/settings.json"},
		places: []place{{dir: "$QWEN_HOME", file: "settings.json"}, {dir: "~/.qwen", file: "settings.json"}},
	},
	{id: "antigravity", name: "Antigravity", places: []place{
		{dir: "~/.gemini/config", file: "mcp_config.json"},
		{dir: "~/.gemini/antigravity", file: "mcp_config.json"},
		{dir: "~/.gemini/antigravity-ide", file: "mcp_config.json"},
	}},
	{id: "zed", name: "Zed", key: "context_servers", variables: noVariables, places: []place{
		{on: linux, dir: "XDG/zed", file: "settings.json"},
		{on: linux, dir: flatpak + "dev.zed.Zed/config/zed", file: "settings.json"},
		{on: macOS, dir: "~/.config/zed", file: "settings.json"},
		{on: windows, dir: "APP/Zed", file: "settings.json"},
	}},
	{id: "cline", name: "Cline", variables: variable.EnvColon, places: []place{
		{dir: "$CLINE_MCP_SETTINGS_PATH"},
		{dir: "$CLINE_DATA_DIR", file: clineFile},
		{dir: "$CLINE_DIR", file: "data/" + clineFile},
		{dir: "~/.cline", file: "data/" + clineFile},
		{dir: "EXT/saoudrizwan.claude-dev", file: clineFile},
	}},
	{id: "roo-code", name: "Roo Code", variables: variable.EnvColon, places: []place{
		{dir: "EXT/rooveterinaryinc.roo-cline", file: "settings/mcp_settings.json"},
	}},
	{
		id: "kilo-code", name: "Kilo Code", key: "mcp", shape: openCode, rules: openCodeRules,
		variables: variable.Unsigned | variable.EnvColon,
		places: []place{
			{dir: "~/.config/kilo", file: "kilo.jsonc"},
			{dir: "~/.config/kilo", file: "kilo.json"},
			{dir: "EXT/kilocode.kilo-code", file: "settings/mcp_settings.json", older: true},
		},
	},
	{
		id: "continue", name: "Continue", format: configfile.YAML, shape: listed,
		header: "name: Local Config\nversion: 1.0.0\nschema: v1\n",
		places: []place{{dir: "~/.continue", file: "config.yaml"}},
	},
	{id: "goose", name: "Goose", format: configfile.YAML, key: "extensions", shape: goose, places: []place{
		{dir: "$GOOSE_PATH_ROOT/config", file: "config.yaml"},
		{on: unix, dir: "~/.config/goose", file: "config.yaml"},
		{on: windows, dir: "APP/Block/goose", file: "config/config.yaml"},
	}},
	{
		id: "opencode", name: "OpenCode", key: "mcp", shape: openCode, variables: variable.Unsigned, verified: true,
		signs: []string{"opencode"}, rules: openCodeRules, ruleFiles: []string{"opencode.json", "opencode.jsonc"},
		mergesEntries: true,
		projectFiles:  []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"},
		places:        []place{{dir: "XDG/opencode", file: "opencode.json"}, {dir: "XDG/opencode", file: "opencode.jsonc"}},
	},
	{id: "crush", name: "Crush", key: "mcp", shape: typed, variables: shellVariables | variable.Command, places: []place{
		{dir: "$CRUSH_GLOBAL_CONFIG", file: "crush.json"},
		{dir: "XDG/crush", file: "crush.json"},
		{on: windows, dir: "LOCAL/crush", file: "crush.json"},
	}},
	{id: "lm-studio", name: "LM Studio", places: []place{
		{dir: "@.lmstudio-home-pointer", file: "mcp.json"},
		{dir: "~/.lmstudio", file: "mcp.json"},
		{dir: "~/.cache/lm-studio", file: "mcp.json"},
	}},
	{id: "amazon-q", name: "Amazon Q", shape: typed, variables: variable.EnvColon, places: []place{
		{dir: "~/.aws/amazonq", file: "mcp.json"},
	}},
	{id: "kiro", name: "Kiro", variables: variable.Braced, places: []place{{dir: "~/.kiro", file: "settings/mcp.json"}}},
	{id: "amp", name: "Amp", key: "amp.mcpServers", variables: variable.Braced, signs: []string{"amp"}, places: []place{
		{dir: "$AMP_SETTINGS_FILE"},
		{dir: "~/.config/amp", file: "settings.json"},
		{on: windows, dir: "APP/amp", file: "settings.json"},
	}},
	{id: "trae", name: "Trae", places: []place{
		{dir: "APP/Trae", file: "User/mcp.json"},
		{on: linux, dir: "~/.config/trae", file: "mcp.json"},
	}},
	{id: "mistral-vibe", name: "Mistral Vibe", format: configfile.TOML, key: "mcp_servers", shape: vibe, places: []place{
		{dir: "$VIBE_HOME", file: "config.toml"},
		{dir: "~/.vibe", file: "config.toml"},
	}},
	{id: "droid", name: "Factory Droid", shape: typed, places: []place{{dir: "~/.factory", file: "mcp.json"}}},
	{id: "kimi-code", name: "Kimi Code", places: []place{
		{dir: "$KIMI_CODE_HOME", file: "mcp.json"},
		{dir: "~/.kimi-code", file: "mcp.json"},
	}},
	{id: "kimi-cli", name: "Kimi CLI", places: []place{{dir: "~/.kimi", file: "mcp.json"}}},
	{id: "grok", name: "Grok", format: configfile.TOML, key: "mcp_servers", places: []place{
		{dir: "$GROK_HOME", file: "config.toml"},
		{dir: "~/.grok", file: "config.toml"},
	}},
	{id: "qoder", name: "Qoder", shape: typed, places: []place{
		{on: unix, dir: "~/.qoder", file: "mcp.json"},
		{on: windows, dir: "APP/Qoder", file: "SharedClientCache/mcp.json"},
	}},
	{id: "tabnine", name: "Tabnine", places: []place{{dir: "~/.tabnine/agent", file: "settings.json"}}},
	{id: "hermes", name: "Hermes", format: configfile.YAML, key: "mcp_servers", places: []place{
		{on: unix, dir: "~/.hermes", file: "config.yaml"},
		{on: windows, dir: "LOCAL/hermes", file: "config.yaml"},
	}},
	{id: "jan", name: "Jan", shape: jan, places: []place{
		{on: linux, dir: "~/.local/share/Jan/data", file: "mcp_config.json"},
		{on: macOS | windows, dir: "APP/Jan/data", file: "mcp_config.json"},
	}},
	{id: "anythingllm", name: "AnythingLLM", places: []place{
		{dir: "APP/anythingllm-desktop", file: "storage/plugins/anythingllm_mcp_servers.json"},
	}},
	{id: "witsy", name: "Witsy", places: []place{{dir: "APP/Witsy", file: "settings.json"}}},
	{id: "boltai", name: "BoltAI", places: []place{{dir: "~/.boltai", file: "mcp.json"}}},
	{id: "omp", name: "Oh My Pi", places: []place{{dir: "~/.omp/agent", file: "mcp.json"}}},
}
