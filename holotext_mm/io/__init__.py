"""Image reading and writing, atomic writes, annotation files and directory traversal."""
