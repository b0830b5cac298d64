#!/bin/bash
# One night's work on one node: sbatch indexer.sbatch
# To spread it over many nodes, ask for one CPU here, and use --config conf/slurm.toml in place of --workers.
#SBATCH --job-name=indexer
#SBATCH --dependency=singleton
#SBATCH --nodes=1
#SBATCH --cpus-per-task=32
#SBATCH --mem-per-cpu=1G
#SBATCH --time=07:00:00
#SBATCH --signal=B:TERM@120
#SBATCH --output=indexer-%j.log

# With exec, the warning signal reaches indexer itself, which commits what is done.
exec /opt/indexer/bin/indexer run --archive /mnt/archive --index /var/lib/indexer/index --time-limit 6h \
    --workers "$SLURM_CPUS_PER_TASK"
