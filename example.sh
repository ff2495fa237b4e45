#!/usr/bin/env bash
# Builds mcnf in a virtual environment of its own and counts the bundled example, or the file that is given.
set -euo pipefail
project=$(dirname "$0")
venv=${MCNF_VENV:-$project/.venv-example}
python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check "$project"
[ $# -gt 0 ] || set -- "$project/examples/random.cnf"
"$venv/bin/mcnf" count "$@"
