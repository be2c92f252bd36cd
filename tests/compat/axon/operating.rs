//! Tokens, members, the audit log and backups.

use serde_json::json;

use crate::support::{Tour, has};

const TOKEN: &str = "id accountId tokenPrefix name tokenType role projectId agentName createdAt \
    expiresAt lastUsedAt revokedAt revokedBy";
const MANIFEST: &str =
    "backupId createdAt fileName sizeBytes sha256 projectCount status encrypted version label";
const DRILL: &str = "drillId backupId status startedAt completedAt durationMs integrityCheck \
    foreignKeyCheck verifiedProjectCount";

pub fn tokens_and_backups(tour: &mut Tour) {
    tour.shared = json!({ "projectId": "Shop 1" });
    let issued = tour.ok(
        "create_auth_token",
        json!({ "name": "CI", "tokenType": "device", "role": "agent", "expiresInHours": 0.5 }),
        "token",
    );
    has(&issued["tokenInfo"], TOKEN);
    tour.ok("list_auth_tokens", json!({}), TOKEN);
    let revocation = json!({ "tokenId": issued["tokenInfo"]["id"], "revokedBy": "operator" });
    assert_eq!(tour.ok("revoke_auth_token", revocation.clone(), TOKEN)["revokedBy"], "operator");
    tour.fails("revoke_auth_token", revocation, "token_not_found");
    tour.ok("create_account", json!({ "username": "editor", "password": "correct horse" }), "id");
    tour.ok("add_project_member", json!({ "username": "editor" }), "role");
    tour.ok(
        "list_project_members",
        json!({}),
        "projectId accountId role username displayName createdAt updatedAt",
    );
    tour.ok(
        "list_audit_logs",
        json!({}),
        "id timestamp actorType actorId action resourceType resourceId projectId ipAddress status \
        details",
    );

    tour.fails("run_recovery_drill", json!({}), "no_ready_backup");
    let backup =
        tour.ok("create_backup", json!({ "label": "Before" }), MANIFEST)["backupId"].take();
    tour.ok("list_backups", json!({}), MANIFEST);
    assert_eq!(tour.ok("run_recovery_drill", json!({}), DRILL)["status"], "passed");
    tour.ok("get_backup_drills", json!({}), DRILL);
    tour.fails("restore_backup", json!({ "backupId": backup }), "confirm_required");
    tour.fails(
        "restore_backup",
        json!({ "backupId": "../config", "confirm": true }),
        "backup_not_found",
    );
    tour.ok(
        "restore_backup",
        json!({ "backupId": backup, "confirm": true }),
        "backupId restoredAt projectCount preRestoreBackupPath",
    );
    tour.ok("get_project", json!({}), "project");
}
