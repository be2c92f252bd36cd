//! The rows of the operations that read and write a project's records.

use malote_api::operation::Audience;
use malote_records::{
    attachments, backlog, board,
    checkpoints::{self, redaction},
    drafts,
    governance::{self, approvals, blockers, charter, decisions},
    library::{self, lessons, relations},
    mail::{self, deliveries, messages, resolutions},
    projects::{self, linking, trash},
    resources,
    tasks::{self, claims, review},
};
use malote_views::conflicts;

use super::row::{OperationRow, as_drafted, read, staged, write};

pub(super) fn projects() -> Vec<OperationRow> {
    vec![
        read(projects::operations::list_projects).across_projects(),
        write(projects::operations::create_project, projects::operations::project)
            .without_project(),
        read(projects::operations::get_project),
        write(projects::operations::update_project, projects::operations::project),
        write(trash::delete_project, trash::deleted)
            .audited("project.deleted")
            .for_owner()
            .destructive(),
        read(trash::list_trash).across_projects(),
        write(trash::restore_project, trash::restored)
            .audited("project.restored")
            .across_projects()
            .for_owner(),
        write(linking::link_folder, linking::linked_folder)
            .without_project()
            .for_owner()
            .open_to(Audience::ThisMachine),
        read(linking::preview_link).without_project().for_owner().open_to(Audience::ThisMachine),
        write(linking::unlink_folder, as_drafted)
            .without_project()
            .for_owner()
            .open_to(Audience::ThisMachine),
    ]
}

pub(super) fn tasks() -> Vec<OperationRow> {
    vec![
        read(tasks::operations::list_tasks).daily(),
        read(tasks::operations::get_task).daily(),
        write(tasks::operations::create_task, tasks::show_id).daily(),
        write(tasks::operations::update_task_contract, tasks::show_id),
        write(claims::claim_task, claims::claimed_task).racing(claims::forget_claim).daily(),
        write(claims::release_task, tasks::show_id).daily(),
        write(review::request_review, tasks::show_id),
        write(review::approve_task, tasks::show_id).finishing_tasks(),
        write(review::cancel_task, tasks::show_id),
        write(claims::reopen_task, tasks::show_id),
        read(tasks::operations::get_task_events),
    ]
}

pub(super) fn checkpoints() -> Vec<OperationRow> {
    vec![
        write(checkpoints::operations::save_checkpoint, checkpoints::show_id).daily(),
        write(checkpoints::operations::finalize_work, checkpoints::operations::finalized)
            .finishing_tasks()
            .daily(),
        write(checkpoints::operations::save_compaction_snapshot, checkpoints::show_id),
        read(checkpoints::operations::list_checkpoints),
        read(redaction::count_excerpt).for_owner(),
        read(checkpoints::operations::get_checkpoint),
        write(redaction::redact_excerpt, as_drafted)
            .audited("checkpoint.apagar_trecho")
            .for_owner()
            .destructive(),
        write(redaction::redact_whole, as_drafted)
            .audited("checkpoint.apagar_inteiro")
            .for_owner()
            .destructive(),
    ]
}

pub(super) fn drafts() -> Vec<OperationRow> {
    vec![
        write(drafts::save_work_draft, drafts::saved_draft),
        read(drafts::get_work_drafts).naming_caller("agent"),
        write(drafts::discard_work_draft, drafts::discarded),
    ]
}

pub(super) fn mail() -> Vec<OperationRow> {
    vec![
        write(messages::send_message, messages::show_id).naming_caller("from").daily(),
        read(messages::get_inbox).naming_caller("agent").daily(),
        read(messages::get_message),
        write(messages::acknowledge_message, messages::acknowledged).daily(),
        write(resolutions::resolve_message_attention, resolutions::resolved),
        write(deliveries::create_handoff_delivery, mail::delivery_for_sender).naming_caller("from"),
        read(deliveries::get_handoff_deliveries).naming_caller("agent"),
        read(deliveries::get_handoff_delivery),
        write(deliveries::acknowledge_handoff_delivery, deliveries::acknowledged).daily(),
    ]
}

pub(super) fn charter() -> Vec<OperationRow> {
    vec![
        read(charter::get_charter),
        read(charter::get_charter_history),
        write(charter::save_charter, charter::proposed).naming_caller("actor"),
        write(charter::set_charter, charter::as_set).naming_caller("actor").for_owner(),
        write(approvals::propose_approval, governance::approval),
        read(approvals::list_approvals),
        read(approvals::get_approval),
        write(approvals::withdraw_approval, governance::approval),
        write(approvals::approve_approval, governance::approval).naming_caller("actor").for_owner(),
        write(approvals::reject_approval, governance::approval).naming_caller("actor").for_owner(),
    ]
}

pub(super) fn decisions() -> Vec<OperationRow> {
    vec![
        write(blockers::open_blocker, governance::blocker),
        read(blockers::list_blockers),
        read(blockers::get_blocker),
        write(blockers::resolve_blocker, governance::blocker),
        write(blockers::mitigate_blocker, governance::blocker),
        write(blockers::accept_blocker_risk, governance::blocker).for_owner(),
        write(blockers::reopen_blocker, governance::blocker),
        read(blockers::get_blocker_timeline),
        write(decisions::propose_decision, governance::decision),
        write(decisions::accept_decision, governance::decision).naming_caller("actor"),
        write(decisions::revoke_decision, governance::decision).naming_caller("actor"),
        write(decisions::reject_decision, governance::decision).naming_caller("actor"),
        write(decisions::supersede_decision, governance::decision).naming_caller("actor"),
        read(decisions::get_decisions),
        read(decisions::get_decision),
        read(decisions::get_decision_timeline),
    ]
}

pub(super) fn library() -> Vec<OperationRow> {
    vec![
        write(library::operations::create_content, library::show).naming_caller("createdBy"),
        write(library::operations::revise_content, library::show).naming_caller("createdBy"),
        read(library::operations::list_content),
        read(library::operations::get_content),
        read(library::operations::get_content_revision),
        write(library::operations::archive_content, library::operations::item),
        write(library::operations::restore_content, library::operations::item),
        write(relations::add_content_relation, relations::show_id).naming_caller("createdBy"),
        write(relations::remove_content_relation, relations::show_id),
        write(lessons::record_lesson, lessons::show_in).across_projects(),
        read(lessons::list_lessons),
        write(lessons::retire_lesson, lessons::show_in).across_projects(),
    ]
}

pub(super) fn backlog() -> Vec<OperationRow> {
    vec![
        write(backlog::create_backlog_item, backlog::show).naming_caller("createdBy"),
        read(backlog::get_backlog),
        read(backlog::get_backlog_item),
        write(backlog::update_backlog_item, backlog::show),
        write(backlog::promote_backlog_item, backlog::promoted),
        write(backlog::archive_backlog_item, backlog::show),
        write(backlog::delete_backlog_item, backlog::deleted).destructive(),
    ]
}

pub(super) fn board() -> Vec<OperationRow> {
    vec![
        read(board::operations::get_board),
        read(board::operations::get_board_card),
        write(board::operations::create_board_card, board::show).naming_caller("actor"),
        write(board::operations::update_board_card, board::show).naming_caller("actor"),
        write(board::operations::move_board_card, board::show).naming_caller("actor"),
        write(board::operations::delete_board_card, board::show)
            .naming_caller("actor")
            .for_owner()
            .destructive(),
        read(board::operations::get_board_card_events),
    ]
}

pub(super) fn resources() -> Vec<OperationRow> {
    vec![
        write(resources::claim_resource, resources::claimed)
            .open_to(Audience::WholeNode)
            .racing(resources::give_way),
        write(resources::release_resource, as_drafted).open_to(Audience::WholeNode),
        read(resources::list_resources).without_project(),
    ]
}

pub(super) fn attachments() -> Vec<OperationRow> {
    vec![
        staged(attachments::stage, attachments::attach_file, attachments::show_id),
        read(attachments::get_attachment),
        read(attachments::list_attachments),
    ]
}

pub(super) fn conflicts() -> Vec<OperationRow> {
    vec![read(conflicts::list_conflicts), write(conflicts::resolve_conflict, as_drafted)]
}
