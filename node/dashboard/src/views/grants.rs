//! The fields by which a ticket, a token, a device or a member gets its role and its projects.
//!
//! Invariant: projects go by id, and only a tick on "all" gives them all.

use malote_api::{Code, OpError};

use super::prelude::*;

const ROLES: [&str; 3] = ["observer", "collaborator", "owner"];
/// The ticks that are no project.
const ALL: &str = "*";
const UNLISTED: &str = "?";

/// `usual` is the words of a first choice that leaves the role to the operation.
pub(super) fn role(p: &Page, usual: Option<&str>) -> Field {
    let roles = ROLES.map(|role| (role, p.word(role)));
    let options = usual.map(|words| ("", words)).into_iter().chain(roles);
    Field::choice("role", p.t("Role", "Papel"), options)
}

/// Whether a device gets the others' work. `device` is null for a ticket.
pub(super) fn work(p: &Page, device: &Value) -> Field {
    let usual = match device.is_null() {
        true => p.t("Only if it owns all projects", "Só se for dono de todos os projetos"),
        false => p.t(
            "As now; an owner that is lowered loses them",
            "Como hoje; um dono rebaixado deixa de receber",
        ),
    };
    let options = [
        ("", usual),
        ("true", p.t("Send them: it is my own machine", "Enviar: é uma máquina minha")),
        ("false", p.t("Do not send them", "Não enviar")),
    ];
    let label = p.t("Prompts and uncommitted code", "Prompts e código sem commit");
    // Left to its role, a device that is made an owner would get them with this field untouched.
    match !device.is_null() && !device.is("withWork") {
        true => Field::choice("withWork", label, options.into_iter().skip(1)).value("false"),
        false => Field::choice("withWork", label, options),
    }
}

/// Of those that may leave this device. `device` is null for what is being made.
pub(super) fn projects(p: &Page, live: &[Value], device: &Value) -> Field {
    let live = || live.iter().filter(|it| !it.is("local"));
    let mut ticked = device.texts("projectIds");
    let own = ticked.iter().copied().zip(device.texts("only"));
    let trashed: Vec<_> = own.filter(|(id, _)| live().all(|it| it["id"] != *id)).collect();
    let named = live().map(|it| (it.text("id"), it.text("name"))).chain(trashed.iter().copied());
    let named: Vec<_> = named.collect();

    let all = p.t("All projects, future ones too", "Todos os projetos, inclusive os futuros");
    let mut options = vec![(ALL, all.to_owned())];
    for &(id, name) in &named {
        let mut words = name.to_owned();
        if named.iter().any(|&(other, its_name)| other != id && its_name == name) {
            words += &format!(" ({id:.8})");
        }
        if trashed.contains(&(id, name)) {
            words += p.t(", in the trash", ", na lixeira");
        }
        options.push((id, words));
    }
    let unlisted = device.number("unlistedProjects");
    if unlisted > 0 {
        let words = say!(
            p.language,
            "Those that this device does not hold ({unlisted})",
            "Os que este dispositivo não tem ({unlisted})",
        );
        options.push((UNLISTED, words));
        ticked.push(UNLISTED);
    }
    if !device.is_null() && device["projectIds"].is_null() {
        ticked.push(ALL);
    }
    Field::ticks("only", p.t("Projects", "Projetos"), options).values(&ticked)
}

/// Turns the ticks of `projects` into the arguments of an operation.
pub(crate) fn read_ticks(operation: &str, arguments: &mut Value) -> Result<()> {
    let is_for_a_device = operation == "set_device_access";
    if is_for_a_device && arguments["only"].is_null() {
        return Ok(());
    }
    let ticked: Vec<_> = arguments.texts("only").into_iter().map(str::to_owned).collect();
    let has = |tick: &str| ticked.iter().any(|it| it == tick);
    let ids: Vec<_> = ticked.iter().filter(|it| ![ALL, UNLISTED].contains(&it.as_str())).collect();
    let refuse = |message| Err(OpError::new(Code::InvalidInput, message, "Nothing was changed."));
    if has(ALL) && ticked.len() > 1 {
        return refuse("tick all projects or some of them, and not both");
    }
    if ticked.is_empty() && !is_for_a_device {
        return refuse("tick the projects that it gets, or all projects");
    }
    arguments["only"] = if has(ALL) { Value::Null } else { json!(ids) };
    if is_for_a_device {
        arguments["allProjects"] = has(ALL).into();
        arguments["keepUnlisted"] = has(UNLISTED).into();
    }
    Ok(())
}
