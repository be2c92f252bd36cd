//! The rows of the operations that record the work, check it and hand it on.

use malote_api::{
    Result,
    brief::{Brief, GetResumeBrief},
    operation::Audience,
};
use malote_compat::{
    axon,
    axon::{brief::BriefSchema, envelope, handoff},
};
use malote_records::{
    evidence, served, work,
    work::{lines, listing, session_listing, settings},
    workflow,
    workflow::requirement,
};
use malote_services::{
    CallScope, Later, Machine, brief, code,
    recorder::{activity, adoption, retirement, sharing, snapshots, status},
};
use malote_store::Role;
use malote_views::{brief::handover, lab, overview, overview::project};

use super::row::{OperationRow, act, control, each, read, write};

fn get_resume_brief(
    machine: &mut Machine,
    scope: CallScope,
    input: GetResumeBrief,
) -> Result<Later<Brief>> {
    brief::get_resume_brief(machine, scope, input, axon::brief::as_json)
}

pub(super) fn brief() -> Vec<OperationRow> {
    let accounts = vec![
        act(Role::Observer, get_resume_brief)
            .returning::<BriefSchema>()
            .naming_caller("agent")
            .daily(),
        act(Role::Observer, brief::preview_brief).returning::<BriefSchema>(),
        read(envelope::compile_context).naming_caller("agent"),
        read(handoff::get_handoff),
        read(handover::get_handover),
    ];
    let mut rows = each(OperationRow::after_trails, accounts);
    rows.push(read(served::list_served_context));
    rows
}

pub(super) fn lab() -> Vec<OperationRow> {
    vec![read(lab::get_resume_lab).after_trails()]
}

pub(super) fn lines() -> Vec<OperationRow> {
    vec![
        read(listing::list_lines).after_trails(),
        read(lines::get_line).after_trails(),
        read(lines::get_trail).after_trails(),
        act(Role::Collaborator, snapshots::take_snapshot)
            .open_to(Audience::ThisMachine)
            .after_trails(),
        read(work::snapshots::get_snapshot_diff),
        act(Role::Owner, sharing::share_line)
            .open_to(Audience::ThisMachine)
            .audited("data.work_shared")
            .after_trails(),
        act(Role::Collaborator, retirement::dismiss_line).after_trails(),
        read(overview::get_overview).across_projects().after_trails(),
        read(project::get_standing).after_trails(),
        read(settings::get_capture),
        write(settings::set_capture, settings::changed)
            .open_to(Audience::ThisMachine)
            .for_owner()
            .after_trails(),
        write(settings::set_default_capture, settings::changed)
            .without_project()
            .for_commands()
            .after_trails(),
        control(Role::Observer, status::get_recording_status).censored(status::censor_status),
        act(Role::Owner, activity::record_activity).for_commands(),
        act(Role::Owner, activity::record_session).for_commands(),
        read(session_listing::list_work_sessions).for_commands().after_trails(),
        act(Role::Observer, adoption::prepare_resume).for_commands().after_trails(),
        act(Role::Owner, adoption::record_resume).for_commands(),
    ]
}

pub(super) fn workflow() -> Vec<OperationRow> {
    vec![
        read(workflow::get_workflow),
        read(workflow::list_gate_failures),
        write(workflow::record_workflow_step, workflow::recorded_step).for_commands(),
        read(workflow::has_gate_passed).for_commands(),
        write(requirement::require_evidence, requirement::required).for_owner(),
    ]
}

pub(super) fn evidence() -> Vec<OperationRow> {
    vec![
        read(evidence::operations::list_evidence),
        read(evidence::operations::get_evidence),
        write(evidence::operations::register_evidence_artifacts, evidence::show_id)
            .naming_caller("actor"),
        write(evidence::operations::cross_check_evidence, evidence::show_id)
            .naming_caller("verifiedBy"),
        write(evidence::operations::record_run, evidence::show_id).for_commands(),
    ]
}

pub(super) fn code_graph() -> Vec<OperationRow> {
    let rows = vec![
        act(Role::Observer, code::graph_index),
        act(Role::Observer, code::graph_status),
        act(Role::Observer, code::graph_query),
        act(Role::Observer, code::graph_neighbors),
        act(Role::Observer, code::graph_impact),
    ];
    each(OperationRow::spelt_as_jatoba, rows)
}
