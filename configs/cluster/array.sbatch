#!/bin/bash
# Repeats of one experiment: task N runs it with seed N, into FOLDER/seed-N.
#
#   sbatch [--array=1-20] configs/cluster/array.sbatch CONFIG FOLDER [SWEEP OPTIONS]
#
# Each task runs sweep.sbatch. SWEEP_SCRIPT names that file if it is not in configs/cluster/.
#
#SBATCH --job-name=repeats
#SBATCH --array=1-10
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=1G
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --no-kill
#SBATCH --open-mode=append

set -euo pipefail

: "${2:?usage: sbatch array.sbatch CONFIG FOLDER [SWEEP OPTIONS]}"
seed=$SLURM_ARRAY_TASK_ID
exec bash "${SWEEP_SCRIPT:-configs/cluster/sweep.sbatch}" "$1" "${@:3}" \
    --out="$2/seed-$seed" --set="seed=$seed"
