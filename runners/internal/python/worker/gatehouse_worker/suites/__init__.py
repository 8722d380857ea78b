"""A module for each kind of case, with a function `measure(bench: Bench, case: Case) -> Figures`."""
