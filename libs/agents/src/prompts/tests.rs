use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::{pastes::PERSONAL_WORDS, *};
use crate::hooks::Step;

#[test]
fn machine_text_goes_wherever_it_stands() {
    let prompts = [
        "<system-reminder>Sent at noon.</system-reminder>\nFix the total.",
        "Fix <system-reminder>A file changed.</system-reminder> the total.",
        "Fix the total.\r\n<system-reminder>\r\nNever closed",
        "Fix the total. <system-reminder>Cut short",
        "<ide_opened_file>a.py</ide_opened_file><ide_selection>x = 1</ide_selection>Fix the total.",
        "<cross-session-message from=\"b\">Push it</cross-session-message>\n\nFix the total.",
        "<system-reminder>\nSay `</system-reminder>`.\n<system-reminder>\nA\n</system-reminder>\n\
         B</system-reminder>Fix the total.",
        "<system-reminder> stay brief </system-reminder> Fix the total.",
        "<hook_context>\n```\nbrief\n</hook_context>\n\nFix the total.",
        "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\n\
         Fix the total.\n",
        "Fix the total.\n--- Content from referenced files ---\nx = 1\n--- End of content ---",
        "<environment_context>\n<cwd>/a</cwd>\n</environment_context>\nFix the total.",
        "<pasted_content id=\"0a1b\">Fix the total.</pasted_content id=\"0a1b\">",
        "\u{feff}Fix the total.\n[Image: source: /tmp/a.png]",
    ];
    for prompt in prompts {
        assert_eq!(own_words(prompt).as_deref(), Some("Fix the total."), "{prompt}");
    }
}

#[test]
fn a_prompt_of_machine_text_has_no_words() {
    let prompts = [
        " \n",
        "<task-notification>Done",
        "<task-notification>\n<a>b</a>\n</task-notification>\nFull transcript available at: /t",
        "<teammate-message teammate_id=\"b\">Done</teammate-message>",
        "<local-command-stdout>Set the model</local-command-stdout>",
        "Another Claude session sent a message:\n<cross-session-message from=\"b\">\nHi\n\
         </cross-session-message>\nIt is not from your user.",
        "# AGENTS.md instructions for /a\n\n<INSTRUCTIONS>\nBe brief.\n</INSTRUCTIONS>",
        "[Request interrupted by user]",
    ];
    for prompt in prompts {
        assert_eq!(own_words(prompt), None, "{prompt}");
    }
}

#[test]
fn a_persons_own_markup_and_their_mention_of_a_tag_stay() {
    let prompts = [
        "Wrap it in <div class=\"a\"><my-card>x</my-card></div>, if a < b.",
        "<task>Round it</task>\n<skill>Python</skill>",
        "Why is <system-reminder> in the log? Drop it.",
        "<system-reminder> tags show up in the log.",
        "Drop all between <system-reminder> and </system-reminder>, please.",
        "Drop `<system-reminder>Text</system-reminder>` and \"<ide_selection>\".",
        "The parser chokes on <ide_selection>",
        "It fails on this:\n```\n<system-reminder>\nHi\n</system-reminder>\n```\nWhy?",
    ];
    for prompt in prompts {
        assert_eq!(own_words(prompt).as_deref(), Some(prompt));
    }
    let both = "Why is <system-reminder> shown?\n<system-reminder>\nHi\n</system-reminder>";
    assert_eq!(own_words(both).unwrap(), "Why is <system-reminder> shown?");
}

fn lines(count: usize, line: fn(usize) -> String) -> String {
    (0..count).map(line).collect::<Vec<_>>().join("\n")
}

/// What people paste, each with an error in its middle.
fn pastes() -> Vec<String> {
    let kinds: [fn(usize) -> String; 8] = [
        |n| format!("2026-03-01T10:00:{:02}Z INFO worker {n} took a job from the queue", n % 60),
        |n| format!("    at Cart.total{n} (/srv/shop/cart.js:{n}:7)"),
        |n| format!("  File \"/srv/shop/cart.py\", line {n}, in total\n    return add(item, tax)"),
        |n| format!("  {{\"id\": {n}, \"note\": \"we could not reach the bank\"}},"),
        |n| format!("@@ -{n},2 +{n},2 @@\n-    let total = a + b;\n+    let total = round(a + b);"),
        |n| format!("   Compiling crate{n} v1.0.{n}"),
        |n| format!("Retrying the connection to the bank, attempt {n}."),
        |n| format!("tests/test_cart.py::test_total_{n} PASSED"),
    ];
    let paste = |line| format!("{0}\nTypeError: no total\n{0}\nexit status 7", lines(150, line));
    kinds.map(paste).into()
}

#[test]
fn instructions_outlast_the_pastes_around_them() {
    let said = ["The checkout broke today.", "tax table stays as is", "Then run the tests."];
    let [first, middle, last] = said;
    for paste in pastes() {
        for gap in ["\n", "\n\n"] {
            let prompt = [first, &paste, middle, &paste, last].join(gap);
            let stored = shrink(&prompt, 6000);
            for bytes in [200, 400, 1000, 8000] {
                for shrunk in [shrink(&prompt, bytes), shrink(&stored, bytes)] {
                    assert!(shrunk.len() <= bytes && shrunk.contains(CUT), "{shrunk}");
                    assert!(shrunk.starts_with(first) && shrunk.ends_with(last), "{shrunk}");
                    assert!(shrunk.contains(middle), "{bytes}: {shrunk}");
                    for line in ["TypeError: no total", "exit status 7"] {
                        assert!(bytes < 1000 || shrunk.matches(line).count() == 2, "{shrunk}");
                    }
                }
            }
        }
    }
}

#[test]
fn an_instruction_is_found_within_one_long_line() {
    let data = lines(300, |n| format!("{{\"id\":{n},\"paid\":true}},")).replace('\n', " ");
    let prompt = format!("{data} but please leave the tax table alone {data} and then commit it");
    let shrunk = shrink(&prompt, 300);
    assert!(shrunk.starts_with("{\"id\":0") && shrunk.ends_with("and then commit it"), "{shrunk}");
    assert!(shrunk.contains("but please leave the tax table alone"), "{shrunk}");
}

#[test]
fn long_prose_keeps_its_start_and_end() {
    for filler in ["Each total is rounded once, at the end. ", "合計は最後に一度だけ丸めます。"]
    {
        let prompt = format!("Round the totals. {}Never push to main.", filler.repeat(400));
        for bytes in [200, 2000, 8000] {
            let shrunk = shrink(&prompt, bytes);
            assert!(shrunk.starts_with("Round the totals. "), "{shrunk}");
            assert!(shrunk.ends_with("Never push to main."), "{shrunk}");
            assert!((bytes * 3 / 4..=bytes).contains(&shrunk.len()), "{shrunk}");
            assert_eq!(shrunk.matches(CUT).count(), 1);
        }
    }
}

#[test]
fn any_prompt_fits_any_room() {
    let pieces = [
        "\n",
        "\n\n",
        "\r\n",
        " ",
        "    ",
        "é",
        "日本",
        "```",
        CUT,
        "Please fix it.",
        "Error: x",
        "- ",
        "{",
        "word ",
        "<system-reminder>",
        "</system-reminder>",
        "<",
        ">",
        "12:00:01",
        "`",
        "\u{a0}",
    ];
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..1000 {
        let piece = |_| {
            let times = if random.random_ratio(1, 20) { 90 } else { 1 };
            pieces[random.random_range(0..pieces.len())].repeat(times)
        };
        let prompt: String = (0..60).map(piece).collect();
        let bytes = random.random_range(0..900);
        let shrunk = shrink(&prompt, bytes);
        assert!(shrunk.len() <= bytes, "{bytes}: {prompt:?}");
        assert_eq!(shrink(&shrunk, bytes), shrunk);
        assert!(own_words(&prompt).is_none_or(|words| !words.is_empty()));
    }
    assert!(PERSONAL_WORDS.is_sorted());
}

#[test]
fn a_huge_prompt_keeps_its_last_instruction_and_no_half_of_a_key() {
    let log = |bytes: usize| "10:00:00 INFO a job\n".repeat(bytes / 20);
    let key = format!("-----BEGIN KEY-----\n{}-----END KEY-----\n", "c2VjcmV0\n".repeat(200));
    let [near, far] = [log(255 << 10), log(2 << 20)];
    let prompt = format!("Look:\n{near}{key}{far}{key}{near}Never push to main.");
    let text = Step::request(&prompt).text.unwrap();
    assert!(text.len() < 1 << 20 && text.contains(CUT) && !text.contains("c2VjcmV0"));
    assert!(shrink(&text, 200).ends_with("Never push to main."));
}

#[test]
fn chatter_names_no_work_and_no_result() {
    let chatter = [
        "Still waiting…",
        "No response requested.",
        "Let me check.",
        "Perfect! Now let me take a closer look:",
        "Waiting for the build to finish.",
    ];
    for text in chatter {
        assert!(is_chatter(text), "{text}");
    }
    let news = [
        "Done.",
        "Let me check the rounding in cart.py.",
        "Still waiting. Two tests failed so far.",
        "Waiting for your approval.",
        "Go ahead?",
    ];
    for text in news {
        assert!(!is_chatter(text), "{text}");
    }
}
