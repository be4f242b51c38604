"""The table and the blobs, which hold everything that must last."""
