"""Tests whether skills and the profile change what an agent does."""
