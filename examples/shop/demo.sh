#!/bin/sh
# Builds the shop, lets it crash, and shows its report, in the current directory.
# TDFC, CC and TDFRT_FLAGS default to those of an installed tdfc.
set -eu
here=$(dirname "$0")
: "${TDFC:=tdfc}" "${CC:=cc}" "${TDFRT_FLAGS:=$(pkg-config --cflags --libs tdfrt)}"

step() {
    printf '\n$ %s\n' "$1"
}

cp "$here/shop.tdf" "$here/main.c" .
step 'tdfc compile shop.tdf'
"$TDFC" compile shop.tdf
step "cc -g -o shop main.c ut_shop.c \$(pkg-config --cflags --libs tdfrt)"
# shellcheck disable=SC2086 # the flags are several words
$CC -g -o shop -pthread main.c ut_shop.c $TDFRT_FLAGS
step 'TDF_TRACE=all TDF_TRACE_FILE=shop.trace ./shop'
rm -f shop.trace
TDF_TRACE=all TDF_TRACE_FILE=shop.trace ./shop || true
step 'tdfc report shop.trace'
"$TDFC" report shop.trace
printf '\nJam was withdrawn, so the next order for it found shelf 0x0, and read its price there.\n'
