#!/bin/bash
# One sweep as a job on a standing Ray cluster. Submit it again to resume it.
#
#   export RAY_API_SERVER_ADDRESS=http://127.0.0.1:8265
#   export RAY_AUTH_MODE=token RAY_AUTH_TOKEN_PATH=~/cluster-token
#   configs/cluster/ray-job.sh CONFIG FOLDER [SWEEP OPTIONS]
#
# CONFIG and the files that it names must be inside the current folder, which is uploaded.
# FOLDER is on the head node. PYTHON names an interpreter here that has tetrisai and ray[default].

set -euo pipefail

refuse() {
    echo "error: $1" >&2
    exit 2
}

(($# >= 2)) || refuse "usage: ray-job.sh CONFIG FOLDER [SWEEP OPTIONS]"
[[ -n ${RAY_API_SERVER_ADDRESS:-} ]] || refuse "set RAY_API_SERVER_ADDRESS to the cluster's Jobs API"
[[ $1 != /* && $1 != ../* ]] || refuse "CONFIG must be a relative path inside the current folder"
# The job runs in a copy of the current folder, which Ray deletes afterwards.
[[ $2 == /* ]] || refuse "FOLDER must be an absolute path, on storage that outlasts the job"

[[ -n ${PYTHON:-} || ! -x .venv/bin/python ]] || PYTHON=$PWD/.venv/bin/python
PYTHON=${PYTHON:-python3}

# The code goes with the job, so the cluster needs only its dependencies.
runtime_env=$("$PYTHON" -c 'import json, experiments, tetrisai
print(json.dumps({
    "working_dir": ".",
    "py_modules": [*experiments.__path__, *tetrisai.__path__],
    "env_vars": {"RAY_JOB_STOP_WAIT_TIME_S": "30"},  # so that a stopped job has time to save
}))')

# The command goes through a shell on the head, and Ray 2.55 does not quote for one. So each word
# travels percent-encoded, which no shell alters.
words=$("$PYTHON" -c 'import os, sys, urllib.parse
print(*(urllib.parse.quote(os.fsencode(word), "/=,:").replace("~", "%7E") for word in sys.argv[1:]))
' -m experiments.sweep "$1" "${@:3}" --out="$2" --address=auto)
decode="import os, sys, urllib.parse as url;"
decode+=" os.execv(sys.executable, [sys.executable, *map(url.unquote_to_bytes, sys.argv[1:])])"

# shellcheck disable=SC2086
exec "$PYTHON" -u -m ray.scripts.scripts job submit --runtime-env-json="$runtime_env" -- \
    python -c "$decode" $words
