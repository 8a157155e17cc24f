"""Tests for lesson files: a tutor for the person, replay for the agent, experiments for the effect."""

__version__ = "1.3.0"
