//! The ports, domains, paths and services in the tables of `INFRA.md`.

use std::{collections::HashMap, path::Path};

use crate::{
    Error, Reading, Resource, Source,
    dates::Order,
    fields::Fields,
    folder, limits,
    markdown::{
        Page,
        outline::{Heading, Row, headings, tables},
    },
    words::{is_one_of, key, mentions, one_line, pattern, plain},
};

const KINDS: [&str; 4] = ["port", "domain", "path", "service"];
/// What a header's words say that a column holds. The first match wins, so "service port" is a
/// port.
const COLUMNS: [(&str, &str); 10] = [
    (
        "note",
        "note|notes|description|purpose|comment|comments|nota|notas|descricao|\
         observacao|observacoes|obs|uso|finalidade",
    ),
    ("owner", "owner|owners|owned|dono|dona|responsavel|proprietario"),
    ("port", "port|ports|porta|portas"),
    (
        "domain",
        "domain|domains|subdomain|subdomains|hostname|fqdn|url|urls|dominio|dominios|subdominio",
    ),
    ("path", "path|paths|directory|dir|folder|caminho|caminhos|diretorio|pasta"),
    ("service", "service|services|container|unit|servico|servicos"),
    ("host", "host|server|machine|vps|servidor|maquina"),
    ("project", "project|product|app|application|repo|used by|projeto|produto|aplicacao"),
    ("kind", "kind|type|tipo"),
    ("name", "name|value|resource|nome|valor|recurso"),
];
const WIDEST_RANGE: u16 = 100;

fn column(header: &str) -> &'static str {
    let words = plain(header);
    COLUMNS.iter().find(|(_, names)| mentions(&words, names)).map_or("", |it| it.0)
}

fn columns(table: &[Row]) -> Vec<&'static str> {
    let all: Vec<_> = table[0].cells.iter().map(|it| column(it)).collect();
    let has_other = |kind| all.iter().filter(|it| **it == kind).count() > 1;
    let has_dots = |at: usize| {
        table[1..].iter().filter_map(|row| row.cells.get(at)).any(|it| it.contains('.'))
    };
    let refined =
        table[0].cells.iter().map(|it| plain(it)).enumerate().map(|(at, words)| match all[at] {
            "port" if mentions(&words, "container") => "",
            "port" if mentions(&words, "internal|interna|target") && has_other("port") => "",
            "domain" if words == "hostname" && (has_other("domain") || !has_dots(at)) => "host",
            kind => kind,
        });
    refined.collect()
}

/// The machine that the nearest heading names, as in `Server: atlas` or `vps-1`.
fn host_above(headings: &[Heading], at: usize) -> Option<String> {
    let host = pattern!(concat!(
        r"(?i)^\W*(?:(?:host|server|machine|servidor|m[aá]quina|vps)\s*[:—–]\s*`?([\w.-]+)",
        r"|(?:(?:host|server|servidor)\s+`?)?(\pL[\w.-]*[0-9])`?\s*(?:\(.*\))?$)",
    ));
    headings.iter().rev().filter(|it| it.body.contains(&at)).find_map(|it| {
        Some(host.captures(&it.title)?.iter().skip(1).flatten().next()?.as_str().to_owned())
    })
}

pub(crate) fn read(path: &Path, reading: &mut Reading) -> Result<(), Error> {
    let page = Page::open(path, &folder::name(path), reading)?;
    page.keep_whole("infra".to_owned(), Order::Unknown, reading);
    let mut owners = HashMap::new();
    let headings = headings(page.body());
    for table in tables(page.body()) {
        let columns = columns(&table);
        let host = host_above(&headings, table[0].start);
        for row in &table[1..] {
            let at = Source::at(String::new(), &page.file, page.line(page.start + row.start));
            for resource in of_row(&table[0], &columns, host.as_deref(), row, at, reading) {
                match owners.get(&resource.source.key) {
                    None => {
                        owners.insert(resource.source.key.clone(), resource.owner.clone());
                        reading.resources.push(resource);
                    }
                    Some(owner) if *owner == resource.owner => {}
                    Some(_) => {
                        let reason = format!(
                            "an earlier row gives this {} another owner, and is used",
                            resource.kind
                        );
                        reading.skipped.push(resource.source.report(&reason));
                    }
                }
            }
        }
    }
    if reading.resources.is_empty() {
        let reason = "no table names a port, domain, path or service; it is kept as a document";
        reading.skip(&page.file, None, reason);
    }
    Ok(())
}

fn is_blank(cell: &str) -> bool {
    !cell.contains('/') && is_one_of(&plain(cell), "|none|nenhum|nenhuma|tbd")
        || cell.eq_ignore_ascii_case("n/a")
}

fn of_row(
    header: &Row,
    columns: &[&'static str],
    host: Option<&str>,
    row: &Row,
    mut at: Source,
    reading: &mut Reading,
) -> Vec<Resource> {
    let cells = || columns.iter().copied().zip(&row.cells).filter(|(_, cell)| !is_blank(cell));
    let cell = |wanted| cells().find(|(column, _)| *column == wanted).map(|it| it.1.as_str());
    let mut held: Vec<_> = cells()
        .filter(|(column, _)| KINDS.contains(column))
        .map(|(kind, cell)| (kind, cell.as_str()))
        .collect();
    let stated = cell("kind").map(column).filter(|kind| KINDS.contains(kind)).zip(cell("name"));
    if stated.is_none() && held.is_empty() && cell("kind").and(cell("name")).is_some() {
        reading.skipped.push(at.report("the row's kind is not port, domain, path or service"));
    }
    held.extend(stated);
    if row.is_struck_out && !held.is_empty() {
        reading.skipped.push(at.report("not imported, since the row is struck out"));
        return Vec::new();
    }

    let mut fields = Fields::default();
    let owner = cell("owner").or(cell("project")).map(|it| it.trim_end_matches(" (CONFLICT)"));
    let owner = owner.and_then(|it| fields.person_in("owner", it));
    for ((name, column), cell) in header.cells.iter().zip(columns).zip(&row.cells) {
        if !is_blank(cell) && !is_one_of(column, "owner|host|note") {
            fields.keep(&key(name), cell.as_str());
        }
    }
    fields.finish(&mut at, reading);
    let notes: Vec<_> = cells().filter(|it| it.0 == "note").map(|it| one_line(it.1)).collect();
    let host = cell("host").or(host).and_then(limits::name);
    let note = Some(notes.join("; ")).filter(|it| !it.is_empty());

    let mut resources = Vec::new();
    for (kind, cell) in held {
        // Malote's own table has one name a row, whatever it looks like.
        let is_verbatim = stated == Some((kind, cell)) && is_one_of(kind, "path|service");
        let names = if is_verbatim { vec![vec![one_line(cell)]] } else { names(kind, cell) };
        if let Some(item) = names.iter().position(Vec::is_empty) {
            let limits =
                if kind == "port" { "; ports go to 65535, and a range may span 100" } else { "" };
            let reason = format!("no {kind} can be read in item {} of its cell{limits}", item + 1);
            reading.skipped.push(at.report(&reason));
        }
        for name in names.into_iter().flatten() {
            let compared = if kind == "path" { crate::words::composed(&name) } else { key(&name) };
            let key = format!("{kind}/{}/{compared}", key(host.as_deref().unwrap_or_default()));
            let host = host.clone();
            let owner = owner.clone();
            let note = note.clone();
            resources.push(Resource {
                source: Source { key, ..at.clone() },
                kind,
                name,
                host,
                owner,
                note,
            });
        }
    }
    resources
}

/// Those of each item in the cell.
fn names(kind: &str, cell: &str) -> Vec<Vec<String>> {
    let cell = pattern!(r"\s\([^)]*\)").replace_all(cell, " ");
    let items = cell.split([',', ';', '\n']).map(str::trim).filter(|it| !is_blank(it));
    match kind {
        "port" => items.map(ports).collect(),
        "domain" => items.map(|it| it.split_whitespace().filter_map(domain).collect()).collect(),
        _ => items.map(|it| vec![one_line(it)]).collect(),
    }
}

fn domain(word: &str) -> Option<String> {
    let host = pattern!(r"^[(<]?(?:\w+://)?(?:[^/@]*@)?((?:\*\.)?(?:[\w-]+\.)+\pL[\w-]*)");
    host.captures(word).map(|it| key(&it[1]))
}

fn ports(item: &str) -> Vec<String> {
    // In `8080:80` and `8080->80` the second is a container's own.
    let item = pattern!(r"\s*(?:->|→)\s*\S+").replace_all(item, "");
    let item = pattern!(r"\s*[-–]\s*([0-9])").replace_all(&item, "-$1");
    let port = pattern!(
        r"(?x)^ (?:\w+://)?
          (?: (?:\[.*\] | [0-9]+(?:\.[0-9]+){3} | [^:/0-9][^:/]* | ::)? : | (?i:tcp|udp)/ )?
          ([0-9]{1,5}) (?:-([0-9]{1,5}))? ((?:/[0-9]{1,5})*) (?:$|[:/].*|\.$)"
    );
    let mut ports = Vec::new();
    for found in item.split_whitespace().filter_map(|word| port.captures(word)) {
        let number = |index| found.get(index)?.as_str().parse::<u16>().ok();
        let (Some(first), last) = (number(1), number(2)) else { continue };
        let last = last.unwrap_or(first);
        if last.checked_sub(first).is_some_and(|width| width <= WIDEST_RANGE) {
            ports.extend(first..=last);
        }
        if !found[0].contains("://") {
            ports.extend(found[3].split('/').filter_map(|it| it.parse::<u16>().ok()));
        }
    }
    ports.iter().filter(|&&port| port > 0).map(u16::to_string).collect()
}
