#!/bin/sh
# Plays an experiment file as a Slurm array, and merges the shards once all have finished.
#
#     examples/slurm_sweep.sh EXPERIMENT.toml SHARDS OUTPUT_DIR
#
# The nodes need `tiltyard` on the PATH and must share OUTPUT_DIR. Repeating the command resumes unfinished shards.
set -eu
export EXPERIMENT="${1:?expected an experiment file}"
export SHARDS="${2:?expected the number of shards}"
export OUTPUT_DIR="${3:?expected an output directory}"
mkdir -p "$OUTPUT_DIR"

array=$(sbatch --parsable --array="0-$((SHARDS - 1))" --output="$OUTPUT_DIR/log-%a.txt" --wrap \
    'tiltyard run "$EXPERIMENT" --shard "$SLURM_ARRAY_TASK_ID/$SHARDS" --out "$OUTPUT_DIR/shard-$SLURM_ARRAY_TASK_ID"')
sbatch --dependency="afterok:${array%;*}" --kill-on-invalid-dep=yes --output="$OUTPUT_DIR/log-merge.txt" --wrap \
    'tiltyard merge "$OUTPUT_DIR"/shard-* --out "$OUTPUT_DIR/whole"'
