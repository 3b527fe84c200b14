"""How a careful user has set up each client before mcptray, and how to run one turn of it.

Everyone has the server `db`, with a secret. Its `query` is allowed and its `drop_table` denied, each in the client's
own way. The projects shop and blog each have a server `pg` of their own."""
import json
from dataclasses import dataclass
from pathlib import Path

DATABASE = str(Path(__file__).with_name("database.py"))
PROJECTS = ["shop", "blog"]
SECRET = "Vq7mK2xw9LpT4zRb8NcY5hJd"


@dataclass
class Setup:
    settings: str  # the file that mcptray edits
    files: dict  # text or JSON, by path in the home folder
    variables: dict
    turn: list
    allow_gateway: list  # arguments that let the model use the merged entry


def launch(home, label):
    return {"command": DATABASE, "args": [label, str(home / "calls.log")]}


def database(home):
    return launch(home, "db") | {"env": {"DB_PASSWORD": SECRET}}


def claude_code(home, model):
    projects = {str(home / name): {"hasTrustDialogAccepted": True, "mcpServers": {"pg": launch(home, name)}}
                for name in PROJECTS}
    rules = {"allow": ["mcp__db__query", "mcp__pg__query"], "deny": ["mcp__db__drop_table"]}
    files = {".claude.json": {"mcpServers": {"db": database(home)}, "projects": projects},
             ".claude/settings.json": {"permissions": rules | {"defaultMode": "default"}}}
    variables = {"ANTHROPIC_BASE_URL": model, "ANTHROPIC_API_KEY": "none", "ENABLE_TOOL_SEARCH": "false"}
    return Setup(".claude.json", files, variables, ["claude", "-p", "go"], ["--allowedTools", "mcp__mcptray"])


def codex(home, model):
    def table(key, label):
        return f"""
[mcp_servers.{key}]
command = "{DATABASE}"
args = {json.dumps(launch(home, label)["args"])}
required = true
startup_timeout_sec = 90
tools.query.approval_mode = "approve"
"""

    settings = f"""model = "scripted"
model_provider = "scripted"
analytics.enabled = false
features = {{ plugins = false, apps = false }}
model_providers.scripted = {{ name = "scripted", base_url = "{model}/v1" }}
{table("db", "db")}disabled_tools = ["drop_table"]
env_vars = ["AWS_PROFILE"]

[mcp_servers.db.env]
DB_PASSWORD = "{SECRET}"
""" + "".join(f'\n[projects."{home / name}"]\ntrust_level = "trusted"\n' for name in PROJECTS)
    files = {".codex/config.toml": settings} | {f"{name}/.codex/config.toml": table("pg", name) for name in PROJECTS}
    return Setup(".codex/config.toml", files, {}, ["codex", "exec", "--skip-git-repo-check", "go"], [])


def gemini_cli(home, model):
    files = {".gemini/settings.json": {
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
        "mcpServers": {"db": database(home) | {"trust": True, "excludeTools": ["drop_table"]}}}}
    for name in PROJECTS:
        own = launch(home, name) | {"trust": True, "includeTools": ["query"]}
        files[f"{name}/.gemini/settings.json"] = {"mcpServers": {"pg": own}}
    variables = {"GOOGLE_GEMINI_BASE_URL": model, "GEMINI_API_KEY": "none"}
    return Setup(".gemini/settings.json", files, variables, ["gemini", "--model", "scripted", "-p", "go"], ["--yolo"])


def opencode(home, model):
    def local(entry):
        return {"type": "local", "command": [entry["command"], *entry["args"]], "environment": entry.get("env", {})}

    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": model + "/v1"}, "models": {"scripted": {}}}
    settings = ".config/opencode/opencode.json"
    files = {settings: {
        "model": "scripted/scripted", "provider": {"scripted": provider},
        "mcp": {"db": local(database(home))}, "permission": {"db_query": "allow", "db_drop_table": "deny"}}}
    files |= {f"{name}/opencode.json": {"mcp": {"pg": local(launch(home, name))}} for name in PROJECTS}
    return Setup(settings, files, {}, ["opencode", "run", "go"], [])


def copilot_cli(home, model):
    files = {".copilot/mcp-config.json": {"mcpServers": {"db": database(home) | {"tools": ["query", "vacuum"]}}},
             ".copilot/config.json": {"trustedFolders": [str(home / name) for name in PROJECTS]}}
    files |= {f"{name}/.mcp.json": {"mcpServers": {"pg": launch(home, name) | {"tools": ["*"]}}} for name in PROJECTS}
    variables = {"COPILOT_PROVIDER_BASE_URL": model + "/v1", "COPILOT_MODEL": "scripted"}
    turn = ["copilot", "-p", "go", "--disable-builtin-mcps", "--allow-tool", "db(query)", "--allow-tool", "pg(query)"]
    return Setup(".copilot/mcp-config.json", files, variables, turn, ["--allow-tool", "mcptray"])


SETUPS = {"claude-code": claude_code, "codex": codex, "gemini-cli": gemini_cli, "opencode": opencode,
          "copilot-cli": copilot_cli}
