#!/bin/bash
# One sweep on one Slurm node or many. It pauses shortly before the time limit, and requeues itself.
#
#   sbatch [--nodes=4 --cpus-per-task=32] configs/cluster/sweep.sbatch CONFIG [SWEEP OPTIONS]
#
# PYTHON names the interpreter, which every node must have, with the dependencies installed.
#
#SBATCH --job-name=sweep
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --mem-per-cpu=1G
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --no-kill
#SBATCH --open-mode=append

set -euo pipefail

: "${1:?usage: sbatch sweep.sbatch CONFIG [SWEEP OPTIONS]}"
[[ -n ${PYTHON:-} || ! -x .venv/bin/python ]] || PYTHON=$PWD/.venv/bin/python
export PYTHON=${PYTHON:-python3}
# One task of an array has the whole array's id in SLURM_JOB_ID, so that names its siblings too.
job=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
# Each node plays on all that the job has there, which with --exclusive is more than a task's share.
unset SLURM_CPUS_PER_TASK SLURM_TRES_PER_TASK SRUN_CPUS_PER_TASK

# Runs this node's part of the cluster in the new folder $1, until Slurm ends the job. Nodes may be
# shared with other jobs, so the system chooses every port, and nothing here calls `ray stop`.
ray_node() {
    local folder=$1 cores=$SLURM_CPUS_ON_NODE
    shift
    # shellcheck disable=SC2064
    trap "end_children; rm -rf '$folder'" EXIT
    trap exit TERM
    # Ray asks the cloud's metadata service where it runs, unless its home has this file.
    echo '{}' >"$folder/ray_bootstrap_config.yaml"
    export PYTHONUSERBASE=${PYTHONUSERBASE:-~/.local} TETRISAI_HOME=~ # for the workers
    export HOME=$folder RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S=0
    export RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO=0 # or Ray hides the GPUs from users' code
    for _ in 1 2 3; do # Ray's own time limits for starting are too short for a cold or busy disk
        "$PYTHON" -m ray.scripts.scripts start --block --disable-usage-stats \
            --temp-dir="$folder" --num-cpus="$cores" --num-gpus=0 \
            --object-store-memory=$(((256 + 8 * cores) << 20)) \
            --min-worker-port=0 --max-worker-port=0 --dashboard-agent-listen-port=0 \
            "$@" >"$folder/start.log" 2>&1 &
        wait $! || { echo "Ray has failed on $SLURMD_NODENAME:" && tail "$folder/start.log"; } >&2
    done
}

end_children() {
    trap '' TERM
    # shellcheck disable=SC2046
    kill $(jobs -p) 2>/dev/null || true
    wait
}

# Not in TMPDIR, which is often too long for Ray's sockets.
new_folder() { mktemp -d /tmp/ray-XXXXXXXX; }

# This node's address on the network that leads to the node $1.
address_towards() {
    "$PYTHON" -c 'import socket, sys
family, kind, _, _, peer = socket.getaddrinfo(sys.argv[1], 9, type=socket.SOCK_DGRAM)[0]
with socket.socket(family, kind) as probe:
    probe.connect(peer)  # which sends nothing
    print(probe.getsockname()[0])' "$(sinfo --all --noheader --Node --nodes="$1" --format=%o | sed 1q)"
}

# Starts the head here and a node everywhere else, and sets `address`. Work starts as nodes join.
start_cluster() {
    local folder others here client_port
    # The token travels in the environment, which only its owner can read.
    RAY_AUTH_TOKEN=$("$PYTHON" -c 'import secrets; print(secrets.token_hex(32))')
    export RAY_AUTH_TOKEN RAY_AUTH_MODE=token
    mapfile -t others < <(scontrol show hostnames | grep -vxF "$SLURMD_NODENAME")
    here=$(address_towards "${others[0]}")
    folder=$(new_folder)
    # With grpc installed, Ray also serves clients, and cannot choose that port itself.
    client_port=$("$PYTHON" -c 'import grpc, socket
with socket.socket() as probe:
    probe.bind(("", 0))
    print(probe.getsockname()[1])' 2>/dev/null) || true
    ray_node "$folder" --head --node-ip-address="$here" --port=0 --include-dashboard=false \
        ${client_port:+--ray-client-server-port="$client_port"} &
    until [[ -s $folder/ray_current_cluster ]]; do
        kill -0 $! 2>/dev/null || exit 1
        sleep 1
    done
    address=$(<"$folder/ray_current_cluster")
    export -f ray_node new_folder end_children
    # shellcheck disable=SC2016
    srun --exclude="$SLURMD_NODENAME" --nodes=${#others[@]} --ntasks=${#others[@]} \
        --whole --cpu-bind=none --export=ALL --no-kill --kill-on-bad-exit=0 --wait=0 \
        bash -c 'ray_node "$(new_folder)" --address="$1"' - "$address" &
    other_nodes=$!
}

# Slurm would kill the nodes outright, and their files would stay.
stop_cluster() {
    scancel --signal=TERM "$job" 2>/dev/null || true # reaches srun's tasks, not this script
    timeout 20 tail --pid="$other_nodes" --follow /dev/null || true
    end_children
}

driver='' address='' time_is_up=false pausing=false
pause() {
    pausing=true
    [[ -z $driver ]] || kill -TERM "$driver" 2>/dev/null || true
}
trap 'time_is_up=true; pause' USR1
trap pause TERM # by default, `scancel` and preemption signal this shell, and not its children

((SLURM_JOB_NUM_NODES == 1)) || start_cluster
"$PYTHON" -m experiments.sweep "$@" ${address:+--address="$address"} &
driver=$!
if $pausing; then pause; fi

# A trapped signal ends `wait` early. Waiting again for an ended process gives its status again.
while kill -0 "$driver" 2>/dev/null; do wait "$driver" || true; done
status=0
wait "$driver" || status=$?
[[ -z $address ]] || stop_cluster

# 75 is a pause, and 143 a driver that was stopped before it began.
if $time_is_up && ((status == 75 || status == 143)); then
    echo "The time limit is near: requeueing job $job." >&2
    scontrol requeue "$job"
fi
exit "$status"
