"""What every numba kernel is built from: vector lanes, fast maths, a compile cache and threads."""
