"""Measures the cases that gatehouse assigns, as one process or as the ranks of torchrun.

The modules of this folder import no framework until one is needed. `timing` is the one timing loop, `devices` and
`team` are what it needs of the hardware and of the other ranks, and `suites` has a module for each kind of case.
"""
