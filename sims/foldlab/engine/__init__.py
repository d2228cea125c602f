"""From what is asked to saved blocks of replicates and their summaries."""
