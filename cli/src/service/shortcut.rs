//! A desktop launcher that runs `malote dashboard` for this data folder.

use std::{
    fs,
    path::{Path, PathBuf},
};

use etcetera::{BaseStrategy, base_strategy::Xdg};
use malote_base::platform::files;
use malote_doors::DASHBOARD_ICON;

use super::{Description, failed, unusable};
use crate::{outcome::Result, session::Session};

fn command(launched: &Description) -> Vec<String> {
    let settings = launched.environment.iter().map(|(name, value)| format!("{name}={value}"));
    // `env` would take a program's path that has an equals sign for one more setting.
    let program = ["/bin/sh", "-c", r#"exec "$0" dashboard"#, &launched.program].map(str::to_owned);
    ["env".into()].into_iter().chain(settings).chain(program).collect()
}

/// As the Desktop Entry specification has it: quoted as an argument, and then escaped as a value.
fn argument(word: &str) -> String {
    let quoted: String = word
        .chars()
        .flat_map(|letter| r#""`$\"#.contains(letter).then_some('\\').into_iter().chain([letter]))
        .collect();
    format!("\"{}\"", quoted.replace('\\', r"\\").replace('%', "%%"))
}

fn desktop_entry(launched: &Description, folders: &Xdg) -> [(PathBuf, String); 2] {
    let exec: Vec<_> = command(launched).iter().map(|word| argument(word)).collect();
    let entry = format!(
        "[Desktop Entry]
Type=Application
Name=Malote
Comment=See where the work stands, and what needs you
Comment[pt_BR]=Veja como está o trabalho, e o que precisa de você
Exec={}
Icon=malote
Terminal=false
Categories=Development;
",
        exec.join(" ")
    );
    [
        (folders.data_dir().join(format!("applications/{}.desktop", launched.name)), entry),
        (folders.data_dir().join("icons/hicolor/scalable/apps/malote.svg"), DASHBOARD_ICON.into()),
    ]
}

/// Finder runs an application whose program has its name.
fn application(launched: &Description, folders: &Xdg) -> [(PathBuf, String); 1] {
    let name = launched.name.replacen("malote", "Malote", 1);
    let program = folders.home_dir().join(format!("Applications/{name}.app/Contents/MacOS/{name}"));
    [(program, format!("#!/bin/sh\nexec {}\n", shell_words::join(command(launched))))]
}

fn write(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)?;
    if text.starts_with("#!") {
        files::set_mode(&fs::File::open(path)?, 0o755)?;
    }
    Ok(())
}

/// Returns the files that it wrote, the launcher first.
pub fn add(session: &Session) -> Result<Vec<PathBuf>> {
    if cfg!(windows) {
        let hint = "Make a shortcut to `malote dashboard` by hand.";
        return Err(failed("there is no launcher for Windows".into(), hint));
    }
    let launched = Description::of(session)?;
    let folders = Xdg::new().map_err(|error| failed(error.to_string(), "Set HOME."))?;
    let parts = match cfg!(target_os = "macos") {
        true => application(&launched, &folders).to_vec(),
        false => desktop_entry(&launched, &folders).to_vec(),
    };
    let written = |(path, text): (PathBuf, String)| {
        write(&path, &text).map_err(unusable(&path))?;
        Ok(path)
    };
    parts.into_iter().map(written).collect()
}
