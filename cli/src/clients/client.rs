use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Client {
    #[value(aliases = ["claude-code", "claudecode", "claude_code", "claude code"])]
    Claude,
    #[value(aliases = ["codex-cli", "openai-codex"])]
    Codex,
    #[value(aliases = ["gemini-cli", "geminicli", "gemini_cli", "gemini cli"])]
    Gemini,
    #[value(alias = "cursor-agent")]
    Cursor,
    #[value(aliases = ["code", "vs-code", "vs code", "copilot", "github-copilot"])]
    Vscode,
    Cline,
    #[value(alias = "codeium")]
    Windsurf,
    #[value(alias = "agy")]
    Antigravity,
    #[value(alias = "open-code")]
    Opencode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Scope {
    /// Your own settings, which cover every project and work tree
    #[default]
    User,
    /// Files in this work tree, to commit for the team
    Project,
}

impl Client {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    /// As it is typed in a command.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Cursor => "cursor",
            Self::Vscode => "vscode",
            Self::Cline => "cline",
            Self::Windsurf => "windsurf",
            Self::Antigravity => "antigravity",
            Self::Opencode => "opencode",
        }
    }

    /// As its maker writes it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::Cline => "Cline",
            Self::Windsurf => "Windsurf",
            Self::Antigravity => "Antigravity",
            Self::Opencode => "OpenCode",
        }
    }

    /// Its executable. Cline is an editor's extension.
    pub fn program(self) -> Option<&'static str> {
        match self {
            Self::Cline => None,
            Self::Vscode => Some("code"),
            _ => Some(self.name()),
        }
    }

    pub fn has_hooks(self) -> bool {
        !self.events().is_empty()
    }

    /// The events at which it calls `malote hook`.
    pub(super) fn events(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &[
                "SessionStart",
                "UserPromptSubmit",
                "PostToolUse",
                "PostToolUseFailure",
                "Stop",
                "StopFailure",
                "SessionEnd",
            ],
            Self::Codex => &[
                "SessionStart",
                "UserPromptSubmit",
                "PostToolUse",
                "PostModelRequest",
                "Stop",
                "SessionEnd",
            ],
            Self::Gemini => &[
                "SessionStart",
                "BeforeAgent",
                "AfterTool",
                "PreCompress",
                "AfterAgent",
                "SessionEnd",
            ],
            _ => &[],
        }
    }

    /// The file that it reads in place of `AGENTS.md`.
    pub(super) fn instruction_file(self) -> Option<&'static str> {
        match self {
            Self::Claude => Some("CLAUDE.md"),
            Self::Gemini => Some("GEMINI.md"),
            _ => None,
        }
    }
}

impl Scope {
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Project => "project",
        }
    }
}
