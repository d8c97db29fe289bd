#!/usr/bin/env bash
# bundle_pack.sh ARCHIVE BUILD [PREFIX] packs the programs PREFIX, PREFIX-tests and PREFIX-bench of a build
# folder for a GPU node, with their libraries. The node supplies its own C library and NVIDIA driver.
set -euo pipefail
archive=$1 build=$2 prefix=${3:-gpuseg}
max_bytes=$((40 << 20))

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
folder=$stage/gpuseg-bundle
mkdir -p "$folder/lib"
for ending in "" -tests -bench; do install -s "$build/$prefix$ending" "$folder/gpuseg$ending"; done
cp -r "$build/gpuseg-helpers" "$folder/lib"
install "$(dirname "$0")/bundle_run.sh" "$folder/run"
cp "$(dirname "$0")/cupy_peers.py" "$folder"
ldd "$folder"/gpuseg* "$folder"/lib/gpuseg-helpers/* |
  sed -nE '/^\s*lib(c|m|dl|rt|pthread)\.so/d; s/.* => (.*) \(0x.*/\1/p' | sort -u | xargs -d '\n' cp -L -t "$folder/lib"
tar -czf "$archive" -C "$stage" gpuseg-bundle
if [ "$(stat -c %s "$archive")" -gt "$max_bytes" ]; then
  echo "$archive is over 40 MiB" >&2
  exit 1
fi
