//! The story of a cut-off.

use std::{fs, io, path::Path, process::Command};

use malote_api::{evidence::Evidence, input::short, tasks::ListTasks};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    device::{DemoDevice, git},
    transcript::PlayedSession,
};
use crate::{
    outcome::out,
    render::{BOLD, DIM, ID, line, paint, word},
    session::OPERATOR,
};

const PAY: &str = "def pay(order):\n    return gateway.charge(order)\n";
const PAY_WITH_RETRY: &str = "def pay(order):\n    return retry(lambda: gateway.charge(order))\n";
const PAY_WITH_KEY: &str =
    "def pay(order):\n    return retry(lambda: gateway.charge(order, key=order.id))\n";
const RETRY: &str = "def retry(call, tries=3):\n    ...\n";
const TEST: &str = "echo 1..2
echo 'ok 1 - a failed payment is retried'
grep -q key= pay.py && echo 'ok 2 - a retry charges once' && exit
echo 'not ok 2 - a retry charges once'
echo '# expected 1 charge, got 2'
exit 1
";
const PIPED_TEST: &str = "sh test.sh | tail -3";
const REQUEST: &str = "Retry failed payments. Send an idempotency key with each retry.";
const LAST_WORDS: &str = "The retry charges twice, as it sends no key yet. I will pass order.id.";

/// The part of `malote resume --json` that the story reads.
#[derive(Deserialize)]
struct BriefEvidence {
    evidence: Vec<Evidence>,
}

/// Plays an agent at work: real files and a real test, told of only in its client's transcript.
fn work_until_cut_off(laptop: &DemoDevice, quiet: bool) -> io::Result<()> {
    let tell = |deed: &str| (!quiet).then(|| out(format_args!("{} {deed}", paint(ID, "claude"))));
    let mut session = PlayedSession::begin(&laptop.claude_sessions(), laptop.shop())?;
    tell(&format!("is asked: {REQUEST}"));
    session.ask(REQUEST)?;
    for (file, content) in [("pay.py", PAY_WITH_RETRY), ("retry.py", RETRY)] {
        tell(&format!("writes {file}"));
        fs::write(laptop.shop().join(file), content)?;
        session.call("Write", json!({ "file_path": laptop.shop().join(file) }), "Written.")?;
    }
    tell(&format!("runs {PIPED_TEST}, which shows a failure and exits with 0"));
    let test = Command::new("sh").args(["-c", PIPED_TEST]).current_dir(laptop.shop()).output()?;
    session.call(
        "Bash",
        json!({ "command": PIPED_TEST }),
        &String::from_utf8_lossy(&test.stdout),
    )?;
    tell(&format!("says: {LAST_WORDS}"));
    session.say(LAST_WORDS)?;
    tell("hits its usage limit");
    session.hit_limit()
}

/// Returns what came of it, and the laptop and the VPS.
pub(super) fn tell(scratch: &Path, quiet: bool) -> io::Result<(Value, [DemoDevice; 2])> {
    const ALL: usize = usize::MAX;
    let chapter = |title: &str| (!quiet).then(|| out(format_args!("\n{}", paint(BOLD, title))));
    let origin = scratch.join("origin");
    git(scratch, &["init", "--quiet", "--initial-branch=main", "origin"])?;
    [("pay.py", PAY), ("test.sh", TEST)]
        .into_iter()
        .try_for_each(|(file, content)| fs::write(origin.join(file), content))?;
    git(&origin, &["add", "."])?;
    git(&origin, &["commit", "--quiet", "--message", "Start the shop"])?;
    let laptop = DemoDevice::start(scratch, "laptop", quiet)?;
    let vps = DemoDevice::start(scratch, "vps", quiet)?;

    chapter("1. Claude Code is cut off. Malote is not set up at all. (The demo plays its part.)");
    work_until_cut_off(&laptop, quiet)?;

    chapter("2. One command finds the session in Claude Code's transcript, and would open Codex.");
    laptop.show(&["continue", "codex", "--no-open"], ALL)?;

    chapter("3. Codex is given this as it starts.");
    let brief = laptop.show(&["--agent", "codex", "resume"], ALL)?;

    chapter(
        "4. Or it goes on at another machine, which has a clone. The two pair, with no server.",
    );
    let ticket = laptop.show(&["pair"], 0)?;
    vps.show(&["pair", &ticket], 1)?;
    vps.show(&["--agent", "codex", "continue", "codex", "--no-open"], ALL)?;

    chapter("5. Codex finishes the work, as a task. The pass is tied to the code that passed.");
    vps.show(&["task", "add", "Retry failed payments", "--criterion", "No double charge"], ALL)?;
    let tasks = vps.call(OPERATOR, &ListTasks::default())?.items;
    let task = short(tasks.first().ok_or_else(|| io::Error::other("the task is not listed"))?.id);
    vps.show(&["--agent", "codex", "task", "claim", &task], 1)?;
    fs::write(vps.shop().join("pay.py"), PAY_WITH_KEY)?;
    vps.show(&["--agent", "codex", "run", "--", "sh", "test.sh"], ALL)?;
    vps.show(
        &["--agent", "codex", "task", "done", &task, "Retries carry a key; no double charge."],
        ALL,
    )?;
    vps.run(&["sync"])?;

    chapter(
        "6. Back on the laptop that pass is stale, until the work comes home over Claude's edits.",
    );
    let evidence = || {
        let mut all = laptop.read::<BriefEvidence>(&["resume"])?.evidence.into_iter();
        let latest = all.next().ok_or_else(|| io::Error::other("the brief has no evidence"))?;
        if !quiet {
            let check = format!("{} {}", line(&latest.check.command), word(latest.check.outcome));
            out(paint(DIM, format_args!("  {check}: {}", line(&latest.explanation))));
        }
        io::Result::Ok(latest.freshness)
    };
    let before = evidence()?;
    laptop.show(&["resume", "--apply"], 2)?;
    let freshness = [before, evidence()?];
    let code = fs::read_to_string(laptop.shop().join("pay.py"))?;
    let task: Value = laptop.read(&["task", "show", &task])?;
    Ok((
        json!({ "brief": brief, "task": task, "freshness": freshness, "code": code }),
        [laptop, vps],
    ))
}
