#!/bin/bash
# A run on a Slurm cluster, after Ray's documentation. It has never been run. Submit it again to continue the run.
# Try `vibevideo doctor` on a compute node first, since many sites forbid the user namespaces that bubblewrap needs.
#
# --exclusive, because `ray symmetric-run` ends by stopping all of your Ray processes on each machine.
#SBATCH --nodes=25 --ntasks-per-node=1 --cpus-per-task=64 --exclusive --time=14:00:00

head=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1):6379
export VIBEVIDEO_CACHE=/tmp/vibevideo-$USER # nodes must not share a cache folder

# The first node also runs pytest, so --num-cpus leaves room for it, and that node must reach the providers.
# The keys are read only there, because sbatch and srun copy your environment to every node.
srun ray symmetric-run --address "$head" --min-nodes "$SLURM_JOB_NUM_NODES" --num-cpus=56 -- \
    bash -c 'source ~/keys.env && exec pytest "$@"' _ benchmark/ --system=astra -n 175 --ray="$head" --run-dir=runs/astra
