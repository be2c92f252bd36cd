//! Two settings that make the tests faster, and that a manifest cannot express. Neither applies to
//! an optimised build.

use std::{env, thread};

/// Many tests mostly wait for a node's timers.
const TESTS_PER_CORE: usize = 3;

fn is(variable: &str, value: &str) -> bool {
    env::var(variable).is_ok_and(|found| found == value)
}

fn main() {
    println!("cargo::rerun-if-env-changed=RUST_TEST_THREADS");
    if !is("OPT_LEVEL", "0") {
        return;
    }
    // The tests start the program thousands of times. At a fixed address, it need not first adjust
    // the 450,000 pointers that it has when it is not optimised.
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    // Cargo also gives this variable to the package's tests when it runs them.
    if env::var_os("RUST_TEST_THREADS").is_none() {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        println!("cargo::rustc-env=RUST_TEST_THREADS={}", cores * TESTS_PER_CORE);
    }
}
