use super::User;
use crate::{SettingsScope, SetupError, clients};

#[test]
fn one_bad_file_stops_every_change() {
    let cases: [(&str, &[u8], &str); 8] = [
        (".gemini/settings.json", b"{\n\"a\": }", "line 2"),
        (".gemini/settings.json", b"[]", "a list at the top"),
        (".gemini/settings.json", br#"{"hooks": []}"#, "a list at `hooks`"),
        (".gemini/settings.json", br#"{"hooks": {"AfterTool": {}}}"#, "`hooks.AfterTool`"),
        (".gemini/settings.json", br#"{"mcpServers": {"malote": 1}}"#, "`mcpServers.malote`"),
        (".gemini/settings.json", b"\xff\xfe{\0}\0", "UTF-8"),
        (".codex/config.toml", b"a = 1\nkey = \"hunter2", "line 2"),
        (".codex/config.toml", b"mcp_servers = 3", "`mcp_servers`"),
    ];
    let all = Vec::from_iter(clients::all());
    for (bad, content, cause) in cases {
        let user = User::new();
        user.write(bad, content);
        let before = user.tree();
        let refused = user.run(SettingsScope::User, |plan| plan.add(&all));
        let Err(SetupError::InvalidFile { path, fault }) = refused else { panic!("{refused:?}") };
        assert_eq!(path, user.path(bad));
        assert!(fault.contains(cause) && !fault.contains("hunter2"), "{fault}");
        assert_eq!(user.tree(), before);
    }
}
