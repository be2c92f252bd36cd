//! The fields by which a ticket, a token, a device or a member gets its role and its projects.
//!
//! Invariant: projects go by id, and only a tick on "all" gives them all.

use malote_api::{
    Code, Op, OpError, Role,
    access::tokens::CreateAuthToken,
    circle::{Device, SetDeviceAccess},
    pairing::CreateTicket,
};
use malote_base::SpaceId;

use super::prelude::*;
use crate::submission::Submission;

const ROLES: [Role; 3] = [Role::Observer, Role::Collaborator, Role::Owner];
/// The ticks that are no project.
const ALL: &str = "*";
const UNLISTED: &str = "?";

/// The id and name of a project that may leave this device.
pub(super) type SharedProject<'a> = (SpaceId, &'a str);

/// `usual` is the words of a first choice that leaves the role to the operation.
pub(super) fn role(p: &Page, name: FieldName, usual: Option<&str>) -> FormField {
    let roles = ROLES.map(|role| (role.name(), p.word(role.name())));
    let options = usual.map(|words| ("", words)).into_iter().chain(roles);
    FormField::choice(name, p.t("Role", "Papel"), options)
}

/// Whether a device gets the others' work. A ticket has no `device` yet.
pub(super) fn work(p: &Page, name: FieldName, device: Option<&Device>) -> FormField {
    let usual = match device {
        None => p.t("Only if it owns all projects", "Só se for dono de todos os projetos"),
        Some(_) => p.t(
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
    match device.is_some_and(|device| !device.with_work) {
        true => FormField::choice(name, label, options.into_iter().skip(1)).value("false"),
        false => FormField::choice(name, label, options),
    }
}

/// A tick for each of `live`, and for whatever else `device` has. What is being made has nothing.
pub(super) fn projects(
    p: &Page,
    name: FieldName,
    live: &[SharedProject<'_>],
    device: Option<&Device>,
) -> FormField {
    let ids = device.and_then(|it| it.project_ids.as_deref()).unwrap_or_default();
    let names = device.and_then(|it| it.only.as_deref()).unwrap_or_default();
    let own = ids.iter().copied().zip(names.iter().map(String::as_str));
    let trashed: Vec<_> = own.filter(|(id, _)| live.iter().all(|it| it.0 != *id)).collect();
    let named = [live, &trashed].concat();

    let all = p.t("All projects, future ones too", "Todos os projetos, inclusive os futuros");
    let mut options = vec![(ALL.to_owned(), all.to_owned())];
    for &(id, name) in &named {
        let mut words = name.to_owned();
        if named.iter().any(|&(other, its_name)| other != id && its_name == name) {
            words += &format!(" ({id:.8})");
        }
        if trashed.contains(&(id, name)) {
            words += p.t(", in the trash", ", na lixeira");
        }
        options.push((id.to_string(), words));
    }
    let mut ticked: Vec<_> = ids.iter().map(SpaceId::to_string).collect();
    let unlisted = device.map_or(0, |device| device.unlisted_projects);
    if unlisted > 0 {
        let words = say!(
            p.language,
            "Those that this device does not hold ({unlisted})",
            "Os que este dispositivo não tem ({unlisted})",
        );
        options.push((UNLISTED.into(), words));
        ticked.push(UNLISTED.into());
    }
    if device.is_some_and(|device| device.project_ids.is_none()) {
        ticked.push(ALL.into());
    }
    FormField::ticks(name, p.t("Projects", "Projetos"), options).values(ticked)
}

/// Turns the ticks of [`projects`] into arguments, if the operation is one that grants projects.
pub(crate) fn read_ticks(operation: &str, form: &mut Submission) -> Result<()> {
    let only = match operation {
        CreateTicket::NAME => argument!(CreateTicket, only),
        CreateAuthToken::NAME => argument!(CreateAuthToken, only),
        SetDeviceAccess::NAME => argument!(SetDeviceAccess, only),
        _ => return Ok(()),
    };
    let is_for_a_device = operation == SetDeviceAccess::NAME;
    let ticked = match form.texts(only) {
        None if is_for_a_device => return Ok(()),
        ticked => ticked.unwrap_or_default(),
    };
    let has_all = ticked.contains(&ALL);
    let has_unlisted = ticked.contains(&UNLISTED);
    let refuse = |message| Err(OpError::new(Code::InvalidInput, message, "Nothing was changed."));
    if has_all && ticked.len() > 1 {
        return refuse("tick all projects or some of them, and not both");
    }
    if ticked.is_empty() && !is_for_a_device {
        return refuse("tick the projects that it gets, or all projects");
    }
    let ids = ticked.into_iter().filter(|&tick| tick != UNLISTED).map(str::to_owned);
    let ids: Vec<_> = ids.collect();
    form.set(only, (!has_all).then_some(ids));
    if is_for_a_device {
        form.set(argument!(SetDeviceAccess, all_projects), has_all);
        form.set(argument!(SetDeviceAccess, keep_unlisted), has_unlisted);
    }
    Ok(())
}
