"""What is kept on disk: locks, atomic writes, journals, the shapes of records, and users' own files."""
