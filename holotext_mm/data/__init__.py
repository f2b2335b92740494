"""Dataset splits, label formats and synthetic images. Imports neither torch nor MMOCR."""
