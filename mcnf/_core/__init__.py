"""The compiled kernels. Their sources are in csrc/."""
