"""The compiled engine, on Numba. It is imported only when it is first used.

- `lanes` and `vectors` let the formulas in `model/` run on the processor's vectors.
- `tiles` lays a network out four neurons at a time, and `blocks` has the steps for each four.
- `by_pattern`, `by_batch` and `predict` are the kernels; `team` shares one among threads.
- `cache` compiles them, and `engine` calls them.
"""
