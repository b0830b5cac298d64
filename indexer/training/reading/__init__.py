"""Rendered lines in many scripts, on which the script reader is trained and checked."""
