use super::User;
use crate::{SettingsScope, clients, error::Result};

const FILE: &str = ".claude/settings.json";

fn wrap(user: &User) -> Result<usize> {
    user.run(SettingsScope::User, |plan| {
        plan.wraps_status_line = true;
        plan.add(&[clients::named("claude").unwrap()])
    })
}

#[test]
fn a_status_line_is_wrapped_once_and_comes_back_byte_for_byte() {
    let files = [
        "{}\n",
        r#"{"statusLine":{"type":"command","command":"~\/line.sh '\u00e9' \"$X\" # mine"}}"#,
        "\u{feff}{\r\n\t\"statusLine\": { \"command\": \"a | b\", \"padding\": 0 }\r\n}\r\n",
    ];
    for file in files {
        let user = User::new();
        user.write(FILE, file);
        user.set_up(&["claude"]).unwrap();
        assert!(!user.read(FILE).contains("status-line"), "only if asked");
        assert_eq!([wrap(&user).unwrap(), wrap(&user).unwrap()], [1, 0], "{file}");
        assert_eq!(user.set_up(&["claude"]).unwrap(), 0);
        assert_eq!(user.read(FILE).matches("status-line claude").count(), 1);
        user.undo(SettingsScope::User).unwrap();
        assert_eq!(user.read(FILE), file);
    }
}

#[test]
fn a_status_line_that_runs_nothing_is_refused_by_name() {
    for file in [r#"{"statusLine": "x"}"#, r#"{"statusLine": {"command": " "}}"#] {
        let user = User::new();
        user.write(FILE, file);
        assert!(wrap(&user).unwrap_err().to_string().contains("`statusLine`"), "{file}");
        assert_eq!(user.read(FILE), file);
    }
}
