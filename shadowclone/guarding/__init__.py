"""Proposes guards, tries them on the past, and switches them."""
