//! When a node that is alone exits.

use malote_engine::Input;
use malote_store::Timestamp;
use serde_json::json;

use super::world::World;

#[test]
fn an_open_dashboard_keeps_a_node_only_while_it_calls() {
    let (mut world, [laptop]) = World::with(["laptop"]);
    world.step(laptop, vec![Input::Dashboard(Ok(7458))]);
    let is_unneeded = |world: &World| {
        world.machines[laptop].core.as_ref().unwrap().is_unneeded(Timestamp(world.now))
    };
    for _ in 0..3 {
        world.pass(29 * 60);
        assert!(!is_unneeded(&world));
        world.ok(laptop, "operator", "get_me", json!({}));
    }
    world.pass(31 * 60);
    assert!(is_unneeded(&world));
}
