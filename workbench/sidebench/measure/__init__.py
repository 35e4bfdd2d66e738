"""Measures anything on this machine: child processes, rounds taken in turns, the machine's description."""
