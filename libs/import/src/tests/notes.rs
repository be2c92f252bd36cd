use super::{reading_of, reported_lines};
use crate::{Standing, time};

#[test]
fn dates_are_read_unless_they_are_ambiguous() {
    for text in [
        "2025-06-09 14:30",
        "2025/06/09 14:30",
        "June 9, 2025 2:30 PM",
        "Mon, 9 Jun 2025 11:30:00 -0300",
        "Mon Jun 09 2025 11:30:00 GMT-0300 (BRT)",
        "2025-06-09 14:30:00 UTC",
    ] {
        assert_eq!(time(text), "2025-06-09T14:30:00Z".parse().ok(), "{text}");
    }
    assert_eq!(time("9 Jun 2025"), "2025-06-09T00:00:00Z".parse().ok());
    assert_eq!([time("01/02/2024"), time("2025-02-30"), time("soon")], [None; 3]);
}

#[test]
fn a_log_gives_its_newest_entry_and_is_kept_whole() {
    let long = "word ".repeat(20_000);
    let log = format!(
        "# Log\n\n## 2026-01-02\n\n{long}\n\n## 2026-03-01\n\nNew\n\n### Próximos passos\n\n\
         Ship\n\n## 2026-02-01\n\n```\n## 2027-01-01\n```"
    );
    let it = reading_of(&[("HANDOFF.md", &log)]);
    assert_eq!(
        (it.handoffs[0].next_step.as_str(), it.handoffs[0].source.created_at),
        ("Ship", time("2026-03-01"))
    );
    assert!(it.documents.iter().all(|part| part.body.len() <= 32_000));
    assert_eq!(
        it.documents.iter().map(|part| part.body.as_str()).collect::<String>().len(),
        log.replace(" \n", "\n").len()
    );
}

#[test]
fn what_malote_wrote_is_read_back() {
    let marked = |text| {
        format!(
            "<!-- malote:generated 0a; write above or below this part -->\n\
             {text}<!-- malote:end-generated -->\n"
        )
    };
    let it = reading_of(&[
        (
            ".agent-context/HANDOFF.md",
            &marked(
                "# Handoff: P\n\n## Next step\n\n  > Use &lt;b>\n\n## Blockers\n\n- \"No key\"\n",
            ),
        ),
        (
            ".agent-context/DECISIONS.md",
            &marked("# Decisions: P\n\n## 2026-01-02 - Use redb\n\nrevoked; ana\n\n  > Small\n"),
        ),
    ]);
    let handoff = &it.handoffs[0];
    let decision = &it.decisions[0];
    assert_eq!(
        [&handoff.next_step, &handoff.blockers[0], &decision.title, &decision.body],
        ["Use <b>", "No key", "Use redb", "Small"]
    );
    assert_eq!(
        (decision.standing, decision.source.author.as_deref()),
        (Standing::Revoked, Some("ana"))
    );
}

#[test]
fn decisions_are_read_in_each_shape() {
    let list = "# Decisions\n\n| Date | Decision |\n|-|-|\n| 2026-01-01 | Row |\n\n## Storage\n\n\
                ###\u{a0}D-001: Grouped\n\nWhy\n\n## 2026-01-02 - Dated\n\nWhy\n\n\
                ## DEC-XXX: <title>\n\n- Status: open\n";
    let it = reading_of(&[
        (".agent-context/DECISIONS.md", list),
        (".agent-context/decisions/1.md", "# Filed\n\nWhy"),
    ]);
    let titles: Vec<_> = it.decisions.iter().map(|it| it.title.as_str()).collect();
    assert_eq!(titles, ["Grouped", "Dated", "Row", "Filed"]);
}

#[test]
fn infrastructure_is_read_from_any_table() {
    let text = "| Porta | Domínio | Dono |\n|-|-|-|\n\
                | `:80`, 127.0.0.1:81, 82/tcp, 83:90 | https://A.example/x | shop |\n\
                | soon | - | x |\n\n| Kind | Name | Host | Owner | Note |\n|-|-|-|-|-|\n\
                | path | /srv/a\\|b | vps | blog (CONFLICT) | |\n";
    let it = reading_of(&[("INFRA.md", text)]);
    let names: Vec<_> = it.resources.iter().map(|it| it.name.as_str()).collect();
    assert_eq!(names, ["80", "81", "82", "83", "a.example", "/srv/a|b"]);
    assert_eq!(
        (it.resources[5].owner.as_deref(), it.skipped.len(), it.documents.len()),
        (Some("blog"), 1, 1)
    );
}

#[test]
fn a_real_decision_is_no_template_and_a_denied_one_is_not_accepted() {
    let list = "# Decisions\n\n## DEC-001: Write dates as YYYY-MM-DD\n\n\
                Status: not yet accepted\n\n## YYYY-MM-DD - Short title\n\nWhy\n\n\
                ## Prefer small crates\n\nThey build faster.\n\n## Log\n\n| Date | Decision |\n\
                |-|-|\n| YYYY-MM-DD | Text |\n| 2026-01-01 | Name files YYYY-MM |\n";
    let it = reading_of(&[("DECISIONS.md", list)]);
    let read: Vec<_> = it.decisions.iter().map(|it| (it.title.as_str(), it.standing)).collect();
    assert_eq!(
        read,
        [
            ("Write dates as YYYY-MM-DD", Standing::Proposed),
            ("Name files YYYY-MM", Standing::Accepted)
        ]
    );
    assert_eq!(reported_lines(&it), [11]);
}

#[test]
fn a_port_has_its_machine_and_one_that_cannot_be_read_is_reported() {
    let text = "## Server: atlas\n\n| Port | Container Port |\n|-|-|\n| 7080, 9000-9500 | 80 |\n\
                | 70000, 81 | 80 |\n\n## vps-2\n\n| Port |\n|-|\n| 81 |\n\n## Others\n\n\
                | Hostname | Port |\n|-|-|\n| db | 81 |\n";
    let it = reading_of(&[("INFRA.md", text)]);
    let keys: Vec<_> = it.resources.iter().map(|it| it.source.key.as_str()).collect();
    assert_eq!(keys, ["port/atlas/7080", "port/atlas/81", "port/vps-2/81", "port/db/81"]);
    assert_eq!(reported_lines(&it), [5, 6]);
}
