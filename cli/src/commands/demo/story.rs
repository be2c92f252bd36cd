//! The story of a cut-off.

use std::{fs, io, path::Path, process::Command};

use malote_api::{evidence::Evidence, input::short, tasks::ListTasks};
use serde::Deserialize;
use serde_json::{Value, json};

use super::device::{CLAUDE, DemoDevice, git};
use crate::{
    commands::run::exit_code,
    outcome::out,
    render::{BOLD, DIM, line, paint, word},
    session::OPERATOR,
};

const PAY: &str = "def pay(order):\n    return gateway.charge(order)\n";
const PAY_WITH_RETRY: &str = "def pay(order):\n    return retry(lambda: gateway.charge(order))\n";
const PAY_WITH_KEY: &str =
    "def pay(order):\n    return retry(lambda: gateway.charge(order, key=order.id))\n";
const RETRY: &str = "def retry(call, tries=3):\n    ...\n";
const TEST: &str = "grep -q key= pay.py || { echo 'a retry charged twice'; exit 1; }\n";

/// The part of `malote resume --json` that the story reads.
#[derive(Deserialize)]
struct BriefEvidence {
    evidence: Vec<Evidence>,
}

/// Plays an agent at work: real files and a real test, reported as Claude Code's hooks report them.
fn work_until_cut_off(laptop: &DemoDevice) -> io::Result<()> {
    let request = "Retry failed payments. Send an idempotency key with each retry.";
    laptop.hook(
        "UserPromptSubmit",
        json!({ "prompt": request }),
        &format!("is asked: {request}"),
    )?;
    for (file, content) in [("pay.py", PAY_WITH_RETRY), ("retry.py", RETRY)] {
        fs::write(laptop.shop().join(file), content)?;
        laptop.hook(
            "PostToolUse",
            json!({ "tool_name": "Write", "tool_input": { "file_path": file } }),
            &format!("writes {file}"),
        )?;
    }
    let test = Command::new("sh").arg("test.sh").current_dir(laptop.shop()).output()?;
    let error =
        format!("Exit code {}\n{}", exit_code(test.status), String::from_utf8_lossy(&test.stdout));
    let failure =
        json!({ "tool_name": "Bash", "tool_input": { "command": "sh test.sh" }, "error": error });
    laptop.hook("PostToolUseFailure", failure, "runs sh test.sh, which fails")?;
    laptop.hook("StopFailure", json!({ "error": "rate_limit" }), "hits its usage limit")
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

    chapter("1. Two machines have clones of one repository. They pair, with no server.");
    laptop.show(&["init", "--objective", "Sell coffee online"], 1)?;
    vps.show(&["init"], 1)?;
    let ticket = laptop.show(&["pair"], 0)?;
    vps.show(&["pair", &ticket], 1)?;

    chapter(
        "2. Claude works on the laptop, and is cut off. It writes no handoff. (The demo plays its \
         part.)",
    );
    laptop
        .show(&["task", "add", "Retry failed payments", "--criterion", "No double charge"], ALL)?;
    let tasks = laptop.call(OPERATOR, &ListTasks::default())?.items;
    let task = short(tasks.first().ok_or_else(|| io::Error::other("the task is not listed"))?.id);
    laptop.show(&["--agent", CLAUDE, "task", "claim", &task], 1)?;
    work_until_cut_off(&laptop)?;
    laptop.run(&["sync"])?;

    chapter(
        "3. On the VPS, one command brings the uncommitted code and the task, and would open \
         Codex.",
    );
    vps.show(&["now"], ALL)?;
    vps.show(&["--agent", "codex", "continue", "codex", "--no-open"], ALL)?;

    chapter("4. Codex is given this as it starts.");
    let brief = vps.show(&["--agent", "codex", "resume"], ALL)?;

    chapter("5. It finishes the work. The pass is tied to the code that passed.");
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
