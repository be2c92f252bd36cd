//! What Claude Code gives the command that draws its status line.

use malote_base::Timestamp;
use serde_json::Value;

use crate::hooks::Quota;

/// Only a subscription has these limits, and only after the session's first answer.
pub fn quota(input: &Value) -> Option<Quota> {
    let read = |window: &Value| {
        let used = window["used_percentage"].as_f64()?.clamp(0.0, 100.0);
        let resets_at = window["resets_at"].as_f64().map(|time| Timestamp((time * 1000.0) as u64));
        Some(Quota { used_percent: Some(used as u8), resets_at })
    };
    input["rate_limits"].as_object()?.values().filter_map(read).max_by_key(|it| it.used_percent)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_window_that_is_nearest_to_its_end_counts() {
        let window =
            |used: f64, resets: u64| json!({ "used_percentage": used, "resets_at": resets });
        let limits = json!({ "five_hour": window(23.5, 7), "seven_day": window(91.9, 9), "x": 1 });
        let nearest = Quota { used_percent: Some(91), resets_at: Some(Timestamp(9000)) };
        assert_eq!(quota(&json!({ "rate_limits": limits })), Some(nearest));
        for none in [json!({}), json!({ "rate_limits": null }), json!({ "rate_limits": {} })] {
            assert_eq!(quota(&none), None);
        }
    }
}
