"""Why a kernel takes as long as it does, and what changed in the kernels of a case."""
