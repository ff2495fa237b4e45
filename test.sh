#!/usr/bin/env bash
# Builds mcnf in a virtual environment of its own and runs the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")"
venv=${MCNF_VENV:-.venv}
python3 -m venv "$venv"
unset PYTHONDONTWRITEBYTECODE # pip compiles nothing, so Python should keep what it imports
"$venv/bin/pip" install --no-compile --quiet --disable-pip-version-check --editable ".[test]"
"$venv/bin/python" -m pytest -q -n auto --maxprocesses 4 --dist worksteal "$@"
