#!/usr/bin/env bash
# Builds KenLM's lmplz and build_binary, which `fstgec train ngram` runs, into a virtual environment.
# Needs cmake, a C++ compiler and, on Debian, libboost-{program-options,system,thread,test}-dev.
set -euo pipefail
venv=$(realpath "${1:-.venv}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"$venv/bin/pip" download --quiet --no-deps --no-binary kenlm kenlm==0.3.0
tar -xf kenlm-*.tar.gz --strip-components=1
cmake -B out -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS=-w >/dev/null
cmake --build out --parallel "$(nproc)" --target lmplz build_binary >/dev/null
cp out/bin/lmplz out/bin/build_binary "$venv/bin/"
