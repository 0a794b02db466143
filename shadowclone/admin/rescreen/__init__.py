"""Passes what an earlier gate let through, and we stored, through the present one."""
