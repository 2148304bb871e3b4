#!/usr/bin/env bash
# Installs HEAD from a wheel and from a git URL, each in a clean environment outside the checkout,
# and runs every preset there. Needs uv.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

git clone -q "$repo" source
uv build -q source -o dist
for source in dist/*.whl "git+file://$repo"; do
    uv venv -q --clear --python 3.14 env
    uv pip install -q --python env "$source"
    for preset in ngram neural supervised-fast supervised; do
        echo "I ate a apple." | env/bin/fstgec correct --preset $preset | grep -x "I ate an apple."
    done
    echo "It works." | env/bin/fstgec parse | grep "^(ROOT"
    test -f env/lib/python3.14/site-packages/fstgec/serve/page.html
done
