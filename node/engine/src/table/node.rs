//! The rows of the operations on the node itself: its devices, credentials and backups.

use malote_api::{operation::Audience, tools::CallTool};
use malote_services::{
    access::{accounts, dashboard, members, tokens},
    backups::{self, outsiders},
    circle, cut_results, devices, erasure, gauges, pairing,
};
use malote_store::Role;

use super::row::{OperationRow, act, control, control_for, each, read, relay};
use crate::tools;

pub(super) fn status() -> Vec<OperationRow> {
    vec![
        control_for(Role::Observer, devices::get_status),
        control(Role::Collaborator, devices::sync_now).after_trails(),
        control(Role::Owner, devices::pause_sync),
        control_for(Role::Observer, devices::verify_store).for_owner(),
        act(Role::Observer, gauges::get_gauges).across_projects(),
    ]
}

pub(super) fn access() -> Vec<OperationRow> {
    vec![
        act(Role::Owner, tokens::create)
            .without_project()
            .audited_on("auth.token_created", "/tokenInfo"),
        read(tokens::list).without_project().for_owner(),
        act(Role::Owner, tokens::revoke).without_project().audited("auth.token_revoked"),
        act(Role::Owner, tokens::enable).without_project().audited("auth.token_enabled"),
        read(accounts::get_me).across_projects(),
        act(Role::Owner, accounts::create).without_project().audited("auth.account_created"),
        read(accounts::list).without_project().for_owner(),
        act(Role::Owner, accounts::set_status)
            .without_project()
            .audited("auth.account_status_changed"),
        act(Role::Owner, accounts::reset_password)
            .without_project()
            .audited("auth.password_changed"),
        act(Role::Collaborator, accounts::change_password)
            .across_projects()
            .for_anyone()
            .audited("auth.password_changed"),
        act(Role::Collaborator, accounts::sign_in)
            .without_project()
            .for_anyone()
            .open_to(Audience::Strangers)
            .audited_on("auth.signed_in", "/account"),
        act(Role::Collaborator, accounts::sign_out)
            .across_projects()
            .for_anyone()
            .audited("auth.signed_out"),
        act(Role::Owner, dashboard::open).without_project().for_commands(),
        act(Role::Collaborator, dashboard::sign_in)
            .without_project()
            .for_anyone()
            .open_to(Audience::Strangers)
            .audited_on("auth.signed_in", "/tokenInfo"),
        act(Role::Owner, dashboard::close)
            .without_project()
            .for_commands()
            .audited("auth.signed_out"),
        read(members::list),
        act(Role::Owner, members::add).audited("project.member_added"),
        act(Role::Owner, members::remove).audited("project.member_removed"),
    ]
}

pub(super) fn backups() -> Vec<OperationRow> {
    use backups::operations::{
        create_backup, delete_backup, get_backup, get_backup_drills, list_backups, restore_backup,
        run_recovery_drill,
    };
    let rows = vec![
        control(Role::Owner, create_backup).after_trails().audited("backup.created"),
        act(Role::Observer, list_backups),
        control(Role::Observer, get_backup),
        control(Role::Owner, delete_backup).destructive().audited("backup.deleted"),
        act(Role::Owner, run_recovery_drill).audited("backup.drilled"),
        read(get_backup_drills),
        act(Role::Owner, restore_backup).destructive().after_trails().audited("backup.restored"),
    ];
    each(|row| row.without_project().for_owner().censored(outsiders::censor), rows)
}

pub(super) fn circle() -> Vec<OperationRow> {
    vec![
        read(circle::list_devices).without_project(),
        control_for(Role::Owner, circle::set_device_access).audited("device.access_changed"),
        control(Role::Owner, circle::rename_device),
        control(Role::Owner, circle::revoke_device).audited("device.revoked").destructive(),
        control(Role::Owner, circle::recover_circle).audited("device.recovered").destructive(),
    ]
}

pub(super) fn pairing() -> Vec<OperationRow> {
    vec![
        control_for(Role::Owner, pairing::create_ticket).audited("device.ticket_created"),
        control(Role::Observer, pairing::await_joiner).for_owner(),
        control_for(Role::Owner, pairing::join_circle),
    ]
}

pub(super) fn erasure() -> Vec<OperationRow> {
    let rows = vec![
        control_for(Role::Owner, erasure::erase_record),
        control_for(Role::Owner, erasure::erase_matching),
    ];
    each(|row| row.audited("data.erased").destructive().after_trails(), rows)
}

pub(super) fn tools() -> Vec<OperationRow> {
    vec![
        read(tools::find_tools).across_projects().daily(),
        relay::<CallTool>().daily(),
        control(Role::Observer, cut_results::read_result).across_projects(),
    ]
}
