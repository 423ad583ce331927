"""What kernels share: the cache folder, the compile step, vector and hash primitives."""
