#!/usr/bin/env bash
# Runs a job file under Slurm, through as many time limits as it takes:
#
#   sbatch requeue.sbatch night.toml [RUN OPTION]...
#
#SBATCH --job-name=halotile
#SBATCH --time=04:00:00
#SBATCH --cpus-per-task=16
#SBATCH --mem=16G
#SBATCH --gpus=1
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120
set -u

# Slurm sends USR1 two minutes before the limit. scancel sends TERM, so it does not requeue.
out_of_time=false
trap 'out_of_time=true; kill -TERM "$run"' USR1

# --update skips what is up to date and continues what is unfinished. The shell handles a signal
# only between commands, so the job runs in the background.
halotile run "$@" --update &
run=$!
wait "$run"
status=$?

if $out_of_time; then
  wait "$run"
  status=$?
  if ((status > 128)); then
    exec scontrol requeue "$SLURM_JOB_ID"
  fi
fi
exit "$status"
