"""Character candidates, the character graph and word partition, which both papers use."""
