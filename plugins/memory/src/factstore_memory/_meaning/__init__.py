"""Search by meaning, with a local embedding model. The extra `semantic` is imported only to run or choose one."""
