#!/usr/bin/env bash
# Has an installed binary do Malote's main job, in a scratch folder and on loopback.
# Usage: packaging/smoke.sh PATH_TO_MALOTE
set -euo pipefail

[[ -f ${1:-} && -x $1 ]] || { echo "usage: $0 PATH_TO_MALOTE" >&2; exit 2; }
malote=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
scratch=$(mktemp -d)
export MALOTE_HOME="$scratch/data" MALOTE_NETWORK=loopback MALOTE_LANG=en
trap 'cd /; "$malote" node stop >/dev/null; rm -rf "$scratch"' EXIT

# The output of a command must hold a text.
expect() {
  local wanted=$1 output
  shift
  output=$("$@")
  [[ $output == *"$wanted"* ]] || { printf '%s\n"%s" is missing from: %s\n' "$output" "$wanted" "$*" >&2; exit 1; }
}

brief_over_mcp() {
  "$malote" mcp <<'END'
{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"codex","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"get_resume_brief","arguments":{}}}
END
}

git init --quiet "$scratch/shop"
cd "$scratch/shop"
"$malote" init >/dev/null
"$malote" --agent claude call save_checkpoint '{"summary":"Added backoff","nextStep":"Send a key"}' >/dev/null
"$malote" node stop >/dev/null
expect "Send a key" brief_over_mcp
expect "stateDigest" "$malote" --json verify
expect "_malote" "$malote" completions bash
# A cut-off on one node, and the work going on at another.
"$malote" demo >/dev/null
echo "$("$malote" --version) works: $malote"
