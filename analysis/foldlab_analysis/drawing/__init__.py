"""The figures' style, their marks, and their files."""
