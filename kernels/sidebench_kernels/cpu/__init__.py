"""Numba kernels for the CPU. Read them in this order, from plain to tuned; each rung adds one idea.

1. `plain.py`       The mathematics as loops, a layer at a time over all points. It waits on memory, and on
                    the C library's tanh and sine.
2. `blocks.py`      A few rows of numbers held in vector registers, with NumPy's arithmetic.
3. `elementary.py`  tanh, sine and exp as polynomials on blocks. `small.py` shows them at work in short loops.
4. `layout.py`      Neurons padded to whole blocks, so that every stride is a constant, and points cut into
                    tiles that fit the cache.
5. `layers.py`      A tile through every layer and back, with the sums of each matrix product in registers.
6. `adam.py`        The optimiser on blocks, which also keeps the matrices transposed for the way back.
7. `tuned.py`       Tiles, the loss and Adam in one compiled loop that allocates nothing.
8. `threads.py`     That loop on every core, with the same bits whichever thread does what.

`compiling.py` chooses the block's shape for the processor; `backend.py` offers it all to the suite.
"""
