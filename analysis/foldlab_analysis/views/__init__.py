"""One file a study: its words, tables and figures."""
