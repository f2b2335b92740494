"""Text recognition on top of the detector, and its output formats."""
