#!/usr/bin/env bash
# Packs a built binary with its completions, man pages and licences, as dist/malote-VERSION-TARGET.tar.gz.
# Usage: packaging/bundle.sh PATH_TO_MALOTE [DIST]
set -euo pipefail

[[ -f ${1:-} && -x $1 ]] || { echo "usage: $0 PATH_TO_MALOTE [DIST]" >&2; exit 2; }
malote=$1 dist=${2:-dist} checkout=$(dirname "$0")/..
name="$("$malote" --version | tr ' ' -)-$(rustc --print host-tuple)"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root="$scratch/$name"

mkdir -p "$dist" "$root"/{bin,share/{doc/malote,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}}
cp "$malote" "$root/bin"
"$malote" man "$root/share/man/man1" >/dev/null
"$malote" completions bash >"$root/share/bash-completion/completions/malote"
"$malote" completions zsh >"$root/share/zsh/site-functions/_malote"
"$malote" completions fish >"$root/share/fish/vendor_completions.d/malote.fish"
cp -R "$checkout"/{README.md,CHANGELOG.md,LICENSE,docs} "$root/share/doc/malote"

# Each library in the binary, and the notices that it ships.
notices="$root/share/doc/malote/libraries"
mkdir "$notices"
cargo tree --locked --manifest-path "$checkout/cli/Cargo.toml" --edges normal,no-proc-macro \
  --prefix none --format '{p} {l}' | sed '/^malote/d; s/ (\*)$//' | sort -u >"$notices/index.txt"
while read -r library version _; do
  for file in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$library-${version#v}"/{LICEN[CS]E,COPYING,NOTICE}*; do
    [[ ! -f $file ]] || cp "$file" "$notices/$library-$version-$(basename "$file")"
  done
done <"$notices/index.txt"

tar -czf - -C "$scratch" "$name" >"$dist/$name.tar.gz"
echo "$dist/$name.tar.gz"
