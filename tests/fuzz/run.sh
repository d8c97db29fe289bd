#!/usr/bin/env bash
# run.sh SECONDS [TARGET...] builds the fuzzer with clang, and runs each of those targets, or all, for that long.
# As many run at once as JOBS says, or as there are cores. `./dev fuzz` calls it once the engine is built.
set -euo pipefail
cd "$(dirname "$0")/../.."
out=build/fuzz
mkdir -p "$out"
jobs=${JOBS:-$(nproc)}
seconds=$1
shift
sanitizers=("-fsanitize=fuzzer,address,undefined,float-cast-overflow" -fno-sanitize-recover=all)

# The units with parsers are compiled with the sanitizers, and whatever else they call comes from the engine.
parsers='/(unity/json[_a-z]*|host/(core|io)[_a-z/]*|[_a-z]*_json)\.cpp$'
mapfile -t sources < <(sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/compile_commands.json | grep -E "$parsers" |
  grep -v "^$PWD/tests/" | sort -u | xargs -d '\n' realpath --relative-to=.)
sources+=(tests/fuzz/fuzz.cpp host/io/formats/dicom/helper/pixel_data.cpp host/labels/segment_names.cpp
  host/study/scan_list.cpp host/fracture/solution.cpp)
cached() { sed -n "s/^$1:[A-Z]*=\(\/.*\)/\1/p" build/CMakeCache.txt; }
mapfile -t cuda < <(cached CUDA_cudart_static_LIBRARY)
flags=(-std=c++20 -O1 -gline-tables-only -w "${sanitizers[@]}" -DGPUSEG_WITH_CUDA=0 -DGPUSEG_VERSION='\"0\"'
  -I. -Ihost/include -Ibuild/generated -isystem /usr/include/utf8cpp
  -isystem /usr/include/nifti -isystem /usr/include/eigen3 -isystem "$(cached GDCM_INCLUDE_DIR)")
objects=()
{
  for source in "${sources[@]}"; do
    objects+=("$out/${source//\//_}.o")
    printf '%s: %s\n\tclang++-22 %s -MMD -MP -c $< -o $@\n' "${objects[-1]}" "$source" "${flags[*]}"
  done
  echo "-include $out/*.d"
} >"$out/Makefile"
make --silent -j "$jobs" -f "$out/Makefile" "${objects[@]}"
clang++-22 "${sanitizers[@]}" "${objects[@]}" build/libgpuseg_archive.a "${cuda[@]}" -Wl,--allow-multiple-definition \
  -l{fmt,nifti2,isal,pugixml,minizip,png,tiff,stb,turbojpeg,tbb,z,gdcmMSFF,gdcmDSED,gdcmCommon} -o "$out/fuzz"

run() {
  mkdir -p "$out/$1"
  GPUSEG_FUZZ=$1 "$out/fuzz" -max_total_time="$seconds" -artifact_prefix="$out/$1-" "$out/$1" \
    "tests/fuzz/seeds/$1" >"$out/$1.log" 2>&1
  local status=$?
  echo "$1: $(tail -n 1 "$out/$1.log")"
  return $((status != 0))
}
export -f run
export out seconds
[ $# -gt 0 ] || set -- tests/fuzz/seeds/*
printf '%s\n' "${@##*/}" | xargs -P "$jobs" -I {} bash -c 'run {}'
