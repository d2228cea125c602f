"""The course kit: a page, figures, tables and numbers to cite, from a finished run."""
