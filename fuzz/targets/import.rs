//! Any bytes as another tool's files are refused, or give the same reading each time, in the shapes
//! that the node relies on. The first byte picks the files, and a separator parts their contents.

#![no_main]

use std::{collections::HashSet, fs};

use malote_import::{Reading, find, read};

const SEPARATOR: u8 = 0x1c;
const LONGEST_TITLE: usize = 300;

/// Each file with its seed.
const FOLDERS: [&[(&str, &str)]; 6] = [
    &[(
        ".beads/issues.jsonl",
        concat!(
            r#"{"id":"a-1","title":"Refunds","status":"in_progress","priority":1,"#,
            r#""assignee":"codex","labels":["pay"],"#,
            r#""acceptance_criteria":"- [x] Paid\n- [ ] Told","#,
            r#""created_at":"2026-01-02T09:00:00-03:00","comments":[{"author":"claude","#,
            r#""text":"Soon","created_at":"2026-01-03 10:00"}]}"#,
            "\n<<<<<<< HEAD\n",
            r#"{"id":"a-2","title":"Announce","status":"closed","close_reason":"Sent","#,
            r#""design":"A post","dependencies":[{"issue_id":"a-2","depends_on_id":"a-1","#,
            r#""type":"blocks"},{"depends_on_id":"a-3","type":"parent-child"}]}"#,
            "\n=======\n",
            r#"{"id":"a-3","title":"Old","status":"tombstone","#,
            r#""deleted_at":"June 9, 2025 2:30 PM"}"#,
            "\n>>>>>>> other\n",
            r#"{"_type":"memory","key":"gateway","value":"It retries"}"#,
        ),
    )],
    &[
        (
            "backlog/tasks/task-1 - Refunds.md",
            "---\nid: task-1\ntitle: 'Refunds: all'\nstatus: In Progress\nassignee: ['@codex']\n\
             created_date: '01/02/2026'\nlabels:\n  - pay\ndependencies: [task-2]\n\
             parent_task_id: task-2\npriority: high\n---\n\n## Description\n\n\
             <!-- SECTION:DESCRIPTION:BEGIN -->\nPay back\n<!-- SECTION:DESCRIPTION:END -->\n\n\
             ## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [x] #1 Paid\n- [ ] #2 Told\n\
             <!-- AC:END -->\n\n## Implementation Notes\n\n```\n## no\n```\n",
        ),
        (
            "backlog/completed/task-2 - Keys.md",
            "---\nid: TASK-2\ntitle: >\n  Keys\nstatus: &s Done\nwas: *s\n---\n",
        ),
        (
            "backlog/config.yml",
            "project_name: Shop\nstatuses: [\"To Do\", \"Done\"]\ndate_format: dd/mm/yyyy\n",
        ),
        (
            "backlog/decisions/decision-1.md",
            "---\nid: decision-1\ntitle: One gateway\nstatus: accepted\n---\n## Context\nCost\n",
        ),
    ],
    &[(
        "memory.jsonl",
        concat!(
            r#"{"type":"entity","name":"Gateway","entityType":"service","#,
            r#""observations":["It retries","It is slow"]}"#,
            "\n",
            r#"{"type":"relation","from":"Shop","to":"Gateway","relationType":"calls"}"#,
        ),
    )],
    &[
        (
            ".agent-context/HANDOFF.md",
            "# Log\n\n## 2026-01-02 14:30\n\nAdded backoff\n\n### Próximos passos\n\n1. Ship\n\n\
             ### Blockers\n\n- No key\n\n\
             <!-- malote:generated 0a; write above or below this part -->\n\
             ## Next step\n\n  > Use &lt;b>\n<!-- malote:end-generated -->\n",
        ),
        (
            ".agent-context/context.json",
            r#"{"next_action":"Ship","updated_at":"2026-01-02","blockers":["No key"]}"#,
        ),
        (".agent-context/NEXT_STEPS.md", "- [ ] Ship\n"),
    ],
    &[(
        "DECISIONS.md",
        "# Decisions\n\n## 2026-01-02 - Use redb\n\n**Status:** superseded\n\nSmall\n\n\
         ADR-2: One gateway\n---\n\n| Date | Decision | Reason |\n|---|---|---|\n\
         | 9 Jun 2025 | Retry | Timeouts |\n",
    )],
    &[(
        "INFRA.md",
        "## Server: atlas\n\n| Port | Service | Domain | Path | Owner |\n|---|:-:|---|---|---|\n\
         | `8080:80`, 9000-9003/udp | shop | https://shop.example.com | /srv/shop | codex |\n",
    )],
];

fn check(reading: &Reading) {
    let mut keys = HashSet::new();
    for task in &reading.tasks {
        assert!(
            task.dependencies.iter().all(|key| keys.contains(key)),
            "{task:?} waits for no earlier task"
        );
        assert!(keys.insert(&task.source.key), "{task:?} has another's key");
    }
    let titles = reading.tasks.iter().chain(&reading.ideas).map(|it| &it.title);
    let titles = titles.chain(reading.memories.iter().map(|it| &it.title));
    let titles = titles.chain(reading.decisions.iter().map(|it| &it.title));
    for title in titles.chain(reading.documents.iter().map(|it| &it.title)) {
        assert!(
            (1..=LONGEST_TITLE).contains(&title.chars().count()) && !title.contains('\n'),
            "{title:?}"
        );
    }
}

libfuzzer_sys::fuzz_target!(
    init: {
        let seeds = FOLDERS.iter().zip(0..).map(|(files, number)| {
            let contents: Vec<_> = files.iter().map(|(_, seed)| seed.as_bytes()).collect();
            [vec![number], contents.join(&SEPARATOR)].concat()
        });
        malote_fuzz::plant("import", seeds);
    },
    |input: &[u8]| {
        let Some((&number, bytes)) = input.split_first() else { return };
        let files = FOLDERS[usize::from(number) % FOLDERS.len()];
        let folder = tempfile::tempdir().unwrap();
        let contents = bytes.splitn(files.len(), |&byte| byte == SEPARATOR);
        for ((name, _), content) in files.iter().zip(contents) {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        for found in find(folder.path()).unwrap_or_default() {
            let reading = read(&found);
            reading.iter().for_each(check);
            assert_eq!(reading, read(&found));
        }
    }
);
