"""Model-labelled characters and words, hard-example mining and transcript alignment."""
