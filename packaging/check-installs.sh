#!/usr/bin/env bash
# Installs Malote outside the checkout, from its packages and from git, and runs each binary.
# Usage: packaging/check-installs.sh [--debug]
# The packages are made of the work tree, and the git install of HEAD. With CARGO_TARGET_DIR set,
# --debug reuses the dependencies that the tests have built.
set -euo pipefail

[[ $# -eq 0 || $* == --debug ]] || { echo "usage: $0 [--debug]" >&2; exit 2; }
cd "$(dirname "$0")/.."
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$scratch/target}"

cargo package --workspace --locked --no-verify --allow-dirty --target-dir "$scratch"
mkdir "$scratch/crates" "$scratch/.cargo"
for crate in "$scratch"/package/*.crate; do
  tar -xzf "$crate" -C "$scratch/crates"
done

# A package has no profiles, and asks the registry for its siblings.
config="$scratch/.cargo/config.toml"
sed -n '/^\[profile/,$p' Cargo.toml >"$config"
for sibling in "$scratch"/crates/malote-[a-z]*; do
  name=$(basename "${sibling%-*}")
  printf '[patch.crates-io.%s]\npath = "%s"\n' "$name" "$sibling" >>"$config"
done
cd "$scratch"/crates/malote-[0-9]*
# Points the lock file at the siblings, and leaves all else as it is locked.
cargo fetch --target host-tuple
cargo install --locked --path . --root "$scratch/from-packages" "$@"
cd /
"$checkout/packaging/smoke.sh" "$scratch/from-packages/bin/malote"

cargo install --locked --git "file://$checkout" --rev "$(git -C "$checkout" rev-parse HEAD)" \
  --root "$scratch/from-git" "$@" malote
"$checkout/packaging/smoke.sh" "$scratch/from-git/bin/malote"
