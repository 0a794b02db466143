"""Supports each coding agent: a folder for each one, and the protocols that they implement."""
