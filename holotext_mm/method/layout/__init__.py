"""Layout analysis: words to lines, blocks and reading order."""
