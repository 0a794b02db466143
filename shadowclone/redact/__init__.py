"""The gate between transcripts and everything else."""
