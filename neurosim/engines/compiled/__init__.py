"""The compiled engine, on Numba. It is imported only when it is first used.

`tiles` lays a network out four neurons at a time, `kernels` trains on that layout with the
`blocks` steps, and `lanes` and `vectors` let the shared formulas run on the processor's vectors.
"""
