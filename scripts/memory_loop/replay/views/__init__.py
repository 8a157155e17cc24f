"""Corrections, runs and blame, as a person reads them. Pure."""
