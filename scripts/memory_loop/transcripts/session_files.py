"""Moved to `sessions.files`."""

from memory_loop.transcripts.sessions.files import find_session, sessions_folder

__all__ = ["find_session", "sessions_folder"]
