"""Support for Pi."""
