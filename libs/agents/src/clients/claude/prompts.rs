//! What Claude Code sends as a prompt: the person's words, their slash commands, and its notices.

use super::limits::is_limit_notice;
use crate::{
    hooks::{Delegation, HookMoment, Step, head},
    transcripts::fingerprint,
};

/// The commands that steer the client, and ask nothing of the agent.
const STEERING: &str = "
    add-dir agents auto-mode-setup branch btw bug chrome clear color compact config context copy
    cost desktop diff doctor effort exit export extra-usage fast feedback fork help hooks ide
    keybindings login logout mcp memory model new output-style permissions plugin plugins
    privacy-settings quit rate-limit-options rc release-notes reload-plugins remote-control rename
    reset resume rewind sandbox skills stats status statusline tasks terminal-setup theme todos
    upgrade usage usage-credits vim voice workflows";
/// The client runs these itself, but their arguments are work for the agent.
const INSTRUCTING: [&str; 2] = ["goal", "plan"];

/// The text of the first element of this name.
pub fn element<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, inside) = text.split_once(&format!("<{name}>"))?;
    Some(inside.split_once(&format!("</{name}>")).map_or(inside, |(inside, _)| inside))
}

pub fn unescaped(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// The name of the slash command that a prompt is, if it looks like one.
pub fn command_name(prompt: &str) -> Option<&str> {
    let name = prompt.trim_start().strip_prefix('/')?.split(char::is_whitespace).next()?;
    (!name.contains('/')).then_some(name)
}

/// A prompt as a request, with a slash command as it was typed; none if it only steers the client.
/// `is_local` says that the client ran it without the model.
pub fn request(prompt: &str, is_local: bool) -> Option<Step> {
    let name = element(prompt, "command-name");
    let typed = name.filter(|_| prompt.trim_start().starts_with("<command-")).map(|name| {
        let arguments = element(prompt, "command-args").unwrap_or_default();
        format!("/{} {}", name.trim().trim_start_matches('/'), arguments.trim())
    });
    let prompt = typed.as_deref().unwrap_or(prompt);
    let steers = |name: &str| match INSTRUCTING.contains(&name) {
        true => prompt.split_whitespace().nth(2).is_none(),
        false => is_local || STEERING.split_ascii_whitespace().any(|known| known == name),
    };
    (!command_name(prompt).is_some_and(steers)).then(|| Step::request(prompt))
}

/// A compaction's summary, without what the client tells the agent before and after it.
pub fn summary(text: &str) -> &str {
    const ENDINGS: [&str; 4] = [
        "\nIf you need specific details from before compaction",
        "\nPlease continue the conversation from where",
        "\nContinue the conversation from where",
        "\nRecent messages are preserved verbatim",
    ];
    let has_preface = text.starts_with("This session is being continued");
    let text = text.split_once('\n').filter(|_| has_preface).map_or(text, |(_, rest)| rest);
    // Early versions leave the model's analysis before it.
    let text = text.split_once("\nSummary:\n").map_or(text, |(_, rest)| rest);
    let end = ENDINGS.iter().filter_map(|ending| text.rfind(ending)).min();
    text[..end.unwrap_or(text.len())].trim_start_matches("Summary:")
}

/// The client's word that something in the background has ended.
pub struct Notice<'a> {
    pub task: &'a str,
    summary: &'a str,
    text: &'a str,
}

impl<'a> Notice<'a> {
    /// Those of which a prompt consists.
    pub fn all_in(prompt: &'a str) -> impl Iterator<Item = Self> {
        const TAG: &str = "<task-notification>";
        let notices = prompt.trim_start().strip_prefix(TAG).unwrap_or_default().split(TAG);
        notices.filter_map(|text| {
            let task = element(text, "task-id")?.trim();
            Some(Self { task, summary: element(text, "summary").unwrap_or_default(), text })
        })
    }

    /// A sub-agent that is resumed sends several.
    pub fn id(&self) -> Option<String> {
        let text = self.text.rsplit_once("</task-notification>").map_or(self.text, |it| it.0);
        head(&format!("{:.80}:{:08x}", self.task, fingerprint(text.as_bytes())))
    }

    /// What a sub-agent found, or why it stopped; none if the notice is not of one.
    pub fn delegation(&self) -> Option<Step> {
        let is_agent =
            ["Agent ", "Dynamic workflow "].iter().any(|it| self.summary.starts_with(it));
        let result = self
            .text
            .split_once("<result>")
            .map(|(_, rest)| rest.rsplit_once("</result>").map_or(rest, |(result, _)| result));
        let found = result.or(is_agent.then_some(self.summary))?;
        let found = head(&unescaped(found)).filter(|found| !is_limit_notice(found));
        let delegation = Delegation { id: head(self.task), asked: None, found };
        Some(Step { delegation: Some(delegation), ..Step::at(HookMoment::Tool) })
    }

    /// Of a command that ran to its end.
    pub fn exit_code(&self) -> Option<u32> {
        let (_, end) = self.summary.rsplit_once('"')?;
        let (_, code) = end.split_once("exit code ")?;
        code.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
    }

    pub fn output_file(&self) -> Option<&'a str> {
        element(self.text, "output-file")
    }
}
