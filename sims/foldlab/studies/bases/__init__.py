"""What the studies share: their parameters, the checks on them, and the way from them to an experiment."""
