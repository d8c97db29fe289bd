#!/usr/bin/env bash
# Checks and times gpuseg on a GPU node. `./dev bundle` packs this as `run`, beside the programs.
set -uo pipefail

usage() {
  cat <<'TEXT'
usage: run [--quick] [--out DIR] [--tooth SCAN]... [--brain SCAN]...
  --quick          at most two minutes instead of ten, with smaller volumes, no CuPy and no profile
  --out DIR        where gpuseg-logs.tar.gz goes (default: the current folder)
  --tooth, --brain a real scan, to be labelled on the GPU and on the CPU and compared
  --rehearse       tiny volumes and no time limits, for a bundle of simulated programs
Every step runs, whatever became of the others. The exit status is 1 if any failed.
TEXT
}

here=$(cd "$(dirname "$0")" && pwd)
export LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} PATH=$PATH:/usr/local/cuda/bin

# label JOB SCAN DEVICE FOLDER [WRAPPER...] labels one scan. It also fails if the GPU fell back to the CPU.
label() {
  "${@:5}" "$here/gpuseg" "$1" "$2" --device "$3" -o "$4" --force &&
    grep -H "\"device\": \"$3" "$4"/*_dseg.json
}

# compare_devices JOB SCAN... times each scan on the CPU and on the GPU, and fails unless their labels are equal.
compare_devices() {
  local job=$1 scan device folder status=0 TIMEFORMAT='%R s for the whole process'
  for scan in "${@:2}"; do
    folder=$(mktemp -d -p "$work")
    for device in cpu cuda cuda; do  # The GPU runs twice, since its first run fills the driver's caches.
      time label "$job" "$scan" "$device" "$folder/$device" || status=1
      sed -n '/"seconds"/,/}/p' "$folder/$device"/*_dseg.json
    done
    cmp <(gzip -dc "$folder"/cpu/*_dseg.nii.gz) <(gzip -dc "$folder"/cuda/*_dseg.nii.gz) || status=1
  done
  return "$status"
}

make_phantoms() {
  "$here/gpuseg" phantom tooth --spacing "$tooth_mm" -o "$work/large" &&
    "$here/gpuseg" phantom head --spacing "$brain_mm" -o "$work/large" && mv "$work/large/"{head,brain}.nii.gz &&
    "$here/gpuseg" phantom tooth --spacing 0.36 -o "$work/small" &&
    "$here/gpuseg" phantom head --spacing 4 -o "$work/small" && mv "$work/small/"{head,brain}.nii.gz
}

# on_both_phantoms SIZE WRAPPER... labels the tooth and the brain phantom on the GPU, under a tool such as ncu.
on_both_phantoms() {
  local job status=0
  for job in tooth brain; do label "$job" "$work/$1/$job.nii.gz" cuda "$work/wrapped-$job" "${@:2}" || status=1; done
  return "$status"
}

from_files() {
  local job status=0
  for job in tooth brain; do compare_devices "$job" "$work/large/$job.nii.gz" || status=1; done
  return "$status"
}

# Times a study of links to each large phantom on both processors. nvidia-smi samples the share of the time in which
# the GPU ran a kernel.
studies() {
  local job device i started sampler status=0
  for job in $study_jobs; do
    mkdir "$work/study-$job"
    for ((i = 0; i < study_scans; i++)); do ln "$work/large/$job.nii.gz" "$work/study-$job/$i.nii.gz"; done
    for device in cpu cuda; do
      nvidia-smi --query-gpu=utilization.gpu --format=csv,noheader,nounits --loop-ms=100 >"$work/busy" 2>/dev/null &
      sampler=$! started=$(date +%s%N)
      "$here/gpuseg" "$job" "$work/study-$job"/*.nii.gz --device "$device" -o "$work/rate-$job-$device" --quiet || status=1
      awk -v what="$job on $device" -v scans="$study_scans" -v ns=$(($(date +%s%N) - started)) '{ busy += $1 } END {
        printf "%s: %.1f scans a second, with the GPU busy for %s\n", what, 1e9 * scans / ns, NR ? int(busy / NR) "%" : "an unknown time" }' "$work/busy"
      kill "$sampler" 2>/dev/null
    done
  done
  return "$status"
}

# Profiles the first launch of each tuned kernel, and of the loop that converts every voxel to an intensity.
# The GPU's clocks are not changed.
profile() {
  on_both_phantoms large ncu --clock-control none --kernel-name-base demangled --kernel-id \
    '::regex:gfrls_kernel|pcnn_kernel|entropy_kernel|smooth_kernel|perceptron_kernel|convolution_kernel|ToIntensities:1' \
    --section SpeedOfLight --section LaunchStats --section Occupancy --section MemoryWorkloadAnalysis
}

# step NAME SECONDS QUICK_SECONDS COMMAND... runs and logs a command under a time limit. A limit of 0 skips it.
step() {
  local name=$1 limit=$2 started=$SECONDS verdict=ok
  [ "$mode" != quick ] || limit=$3
  [ "$limit" -gt 0 ] || return 0
  [ "$mode" != rehearse ] || limit=0
  timeout --kill-after 1 "$limit" bash -c '"$@"' step "${@:4}" >"$logs/$name.txt" 2>&1 </dev/null
  case $? in
    0) ;;
    124 | 137) verdict="FAILED: out of time" ;;
    *) verdict=FAILED ;;
  esac
  printf '%-12s %4d s  %s\n' "$name" $((SECONDS - started)) "$verdict" | tee -a "$logs/summary.txt"
}

# has NAME COMMAND... succeeds if a tool works on this node. If not, the summary lists it as skipped.
has() {
  "${@:2}" >/dev/null 2>&1 && return
  printf '%-20s skipped: this node lacks it\n' "$1" | tee -a "$logs/summary.txt"
  return 1
}

mode=full out=. teeth=() brains=()
while [ $# -gt 0 ]; do
  case $1 in
    --quick | --rehearse) mode=${1#--} ;;
    --out) out=${2:?} && shift ;;
    --tooth) teeth+=("${2:?}") && shift ;;
    --brain) brains+=("${2:?}") && shift ;;
    --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
  esac
  shift
done
tests=() study_jobs="tooth brain"
case $mode in
  full) side=512 runs=9 tooth_mm=0.0394 brain_mm=1 study_scans=100 ;;
  quick) side=256 runs=5 tooth_mm=0.1 brain_mm=1 study_scans=0 tests=('--source-file=*/kernels/*') ;;
  rehearse) side=56 runs=1 tooth_mm=0.36 brain_mm=4 study_scans=1 study_jobs=tooth tests=('--test-case=GFRLS finds*') ;;
esac
mkdir -p "$out" && work=$(mktemp -d) || exit 1
trap 'rm -rf "$work"' EXIT
logs=$work/gpuseg-logs
mkdir "$logs"
export here work tooth_mm brain_mm study_scans study_jobs
export -f label compare_devices make_phantoms on_both_phantoms from_files studies profile

# The steps' time limits add up to 570 s, or to 112 s in the quick mode.
has nvidia-smi command -v nvidia-smi && step machine 5 3 nvidia-smi
step devices 30 15 "$here/gpuseg" devices --check
step tests 70 20 "$here/gpuseg-tests" --need-gpu --test-suite=cuda "${tests[@]}"
step resident 70 20 "$here/gpuseg-bench" "$side" --gpu --runs "$runs" --peers "$work/peers"
step phantoms 30 8 make_phantoms
step from-files 30 10 from_files
step studies 50 0 studies
has CuPy python3 -c 'import cupy' && step cupy 30 0 python3 "$here/cupy_peers.py" "$work/peers"
if has compute-sanitizer command -v compute-sanitizer; then
  step memcheck 35 10 on_both_phantoms small compute-sanitizer --tool memcheck --error-exitcode 1
  step initcheck 35 10 on_both_phantoms small compute-sanitizer --tool initcheck --error-exitcode 1
  step racecheck 50 0 on_both_phantoms small compute-sanitizer --tool racecheck --error-exitcode 1
  step synccheck 25 0 on_both_phantoms small compute-sanitizer --tool synccheck --error-exitcode 1
fi
has ncu command -v ncu && step ncu 50 0 profile
[ ${#teeth[@]} -eq 0 ] || step real-teeth 30 8 compare_devices tooth "${teeth[@]}"
[ ${#brains[@]} -eq 0 ] || step real-brains 30 8 compare_devices brain "${brains[@]}"

tar -czf "$out/gpuseg-logs.tar.gz" -C "$work" gpuseg-logs && echo "The logs are in $out/gpuseg-logs.tar.gz" &&
  ! grep -q FAILED "$logs/summary.txt"
