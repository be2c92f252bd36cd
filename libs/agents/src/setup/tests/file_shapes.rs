//! Setting up and undoing gives back the same bytes, for files of many shapes.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};
use serde_json::{Value, json};

use super::User;
use crate::{SettingsScope, clients};

const CLIENTS: [&str; 3] = ["claude", "codex", "gemini"];
const SEEDS: u64 = 120;
const JSON_FILES: [&str; 4] =
    [".mcp.json", ".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"];
const TOML: [&str; 14] = [
    "",
    "# Only a comment\n",
    "model = 'x'   # why\n\n\n",
    "a.b = 1\nc = 1979-05-27\na.d = \"\"\"\n[mcp_servers.malote]\n\"\"\"\n",
    "[mcp_servers]\n",
    "[mcp_servers.other]\ncommand = \"x\"\n# args = []\n\n[ tui ]\n\ta=1\n",
    "mcp_servers = {}\n",
    "mcp_servers = { other = { command = \"x\" } } # inline\n",
    "mcp_servers = {\n  other = { command = \"x\" }, # one\n}\n",
    "mcp_servers.other.command = \"x\"\n[[list]]\n",
    "[mcp_servers.\"malote\"]\ncommand = \"malote\"\nargs = [\n  \"mcp\",\n] # mine\n\
     [mcp_servers.malote.env]\nA = \"b\"\n",
    "[mcp_servers]\n  malote.command = \"malote\"\n  malote.env.A = \"b\"\n",
    "[mcp_servers]\nmalote = { command = \"malote\", args = [\"mcp\"] }\n",
    "one = 1\r\ntwo = 2\n",
];
const MARKDOWN: [&str; 5] = ["", "\n", "# Ação\n", "Rules\n\n\n", "```\n@AGENTS.md\n```\n"];

struct Shaper {
    random: ChaCha8Rng,
    /// What may stand between two tokens.
    gaps: &'static [&'static str],
}

impl Shaper {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.random).unwrap()
    }

    fn json(&mut self) -> String {
        let styles: [&[&str]; 4] = [
            &[""],
            &["", " ", "\n", "\n\t"],
            &["\n    "],
            &["", " ", "\n  ", " // a, }  \n", "/* ] */", "\n\n"],
        ];
        self.gaps = styles.choose(&mut self.random).unwrap();
        if self.random.random_ratio(1, 8) {
            return self.pick(&["", "\n", "  ", "// Nothing yet\n"]).to_owned();
        }
        let group = json!({ "matcher": "*", "hooks": [{ "type": "command", "command": "lint" }] });
        let full = json!({
            "theme": "escuro ☾",
            "mcpServers": { "other": { "command": "x" } },
            "permissions": { "allow": ["Read", "Edit"], "deny": [] },
            "hooks": { "SessionStart": [group], "SessionEnd": [], "Other": [group] },
        });
        [self.pick(self.gaps), &self.some_of(&full), self.pick(self.gaps), "\n"].concat()
    }

    /// Writes a value with some of its members left out.
    fn some_of(&mut self, value: &Value) -> String {
        let (open, members, close): (_, Vec<_>, _) = match value {
            Value::Object(fields) => (
                "{",
                fields.iter().map(|(key, value)| (format!("\"{key}\":"), value)).collect(),
                "}",
            ),
            Value::Array(items) => {
                ("[", items.iter().map(|item| (String::new(), item)).collect(), "]")
            }
            _ => return value.to_string(),
        };
        let mut written = Vec::new();
        for (key, value) in members {
            if self.random.random_ratio(2, 3) {
                let value = self.some_of(value);
                written.push([self.pick(self.gaps), &key, &value, self.pick(self.gaps)].concat());
            }
        }
        let comma = if written.is_empty() { "" } else { self.pick(&["", "", "", ","]) };
        [open, &written.join(","), comma, self.pick(self.gaps), close].concat()
    }

    /// With or without a byte order mark, CRLF and a final newline.
    fn encode(&mut self, content: &str) -> String {
        let content = content.strip_suffix(self.pick(&["", "\n"])).unwrap_or(content);
        let newline = if content.contains('\r') { "\n" } else { self.pick(&["\n", "\r\n"]) };
        [self.pick(&["", "", "\u{feff}"]), &content.replace('\n', newline)].concat()
    }
}

#[test]
fn setting_up_and_undoing_gives_back_the_same_bytes() {
    for seed in 0..SEEDS {
        let user = User::new();
        let mut shaper = Shaper { random: ChaCha8Rng::seed_from_u64(seed), gaps: &[] };
        let mut files = JSON_FILES.map(|path| (path, shaper.json())).to_vec();
        files.push((".codex/config.toml", TOML[seed as usize % TOML.len()].to_owned()));
        files.extend(
            ["AGENTS.md", "CLAUDE.md"].map(|path| (path, shaper.pick(&MARKDOWN).to_owned())),
        );
        for (path, content) in &files {
            user.write(&format!("shop/{path}"), shaper.encode(content));
        }
        let before = user.tree();
        let set_up = || {
            let changed = user.set_up_project(&CLIENTS);
            changed.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{before:#?}"))
        };

        set_up();
        for name in CLIENTS {
            let problem = user.problem(clients::named(name).unwrap());
            assert!(!problem.contains("partly"), "seed {seed}: {problem}");
        }
        for (path, (_, content)) in user.tree() {
            let was_crlf = before.get(&path).is_some_and(|(_, old)| is_crlf(old));
            assert!(!was_crlf || is_crlf(&content), "seed {seed}: {content:?}");
        }
        assert_eq!(set_up(), 0, "seed {seed}");
        user.undo(SettingsScope::Project).unwrap();
        assert_eq!(user.tree(), before, "seed {seed}");
    }
}

fn is_crlf(content: &str) -> bool {
    content.contains('\n') && content.matches('\n').count() == content.matches("\r\n").count()
}

#[test]
fn an_addition_follows_the_style_around_it() {
    let user = User::new();
    let old = "{\n\t\"cut\": \"\\ud83d\",\n\t\"mcpServers\": {\n\t\t\"x\": {} // mine";
    user.write("shop/.agents/mcp_config.json", format!("{old}\n\t}}\n}}\n"));
    user.set_up_project(&["antigravity"]).unwrap();
    let added = "\n\t\t\"malote\": {\n\t\t\t\"command\": \"malote\",\
                 \n\t\t\t\"args\": [\n\t\t\t\t\"mcp\"\n\t\t\t]\n\t\t}";
    let expected = format!("{}{added}\n\t}}\n}}\n", old.replace("{} //", "{}, //"));
    assert_eq!(user.read("shop/.agents/mcp_config.json"), expected);
}
