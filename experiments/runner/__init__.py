"""One invocation of a run: it answers a study from the store, and has workers play the rest."""
