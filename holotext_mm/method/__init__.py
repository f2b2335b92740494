"""The text detection algorithms as functions on NumPy arrays, independent of torch and MMOCR."""
