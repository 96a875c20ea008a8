#!/bin/bash
# Builds the fuzzers with libFuzzer, ASan and UBSan in the current directory, and runs them,
# one to a core.
# Usage: run.sh SECONDS [TARGET]...
# What they find is saved as TARGET-crash-*. Once it is mended, add it to corpus/TARGET.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
seconds=$1
shift
[ $# -gt 0 ] || for directory in "$here"/corpus/*/; do set -- "$@" "$(basename "$directory")"; done

sanitizers='-g -O1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
[ -f Makefile ] || "$here/../../configure" --quiet --disable-shared CC=clang \
    CPPFLAGS=-DWITH_LIBFUZZER CFLAGS="$sanitizers"
make -s -j"$(nproc)" all >/dev/null
make -s -j"$(nproc)" >/dev/null tests/fuzz/fuzz FUZZ_LDFLAGS=-fsanitize=fuzzer
cp "$here/../data/v1/sample.dat" .

fuzz() {
    local target=$1 status=0 TIMEFORMAT='%0U %0S'
    mkdir -p "grown/$target"
    { time TDFC_FUZZ=$target tests/fuzz/fuzz -max_total_time="$seconds" -timeout=10 -close_fd_mask=2 \
        -print_final_stats=1 -artifact_prefix="$target-" "grown/$target" "$here/corpus/$target" \
        >"$target.log" 2>&1; } 2>"$target.time" || status=$?
    echo "$target: $(sed -n 's/^stat::number_of_executed_units: *//p' "$target.log") runs in" \
        "$(awk '{ print $1 + $2 }' "$target.time") CPU-seconds, exit $status"
    [ "$status" = 0 ]
}
export -f fuzz
export here seconds
# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\n' "$@" | xargs -n1 -P"$(nproc)" bash -c 'fuzz "$0"'
