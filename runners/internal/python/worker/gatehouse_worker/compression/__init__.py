"""A small model that has really learnt something, and the ways of making it smaller."""
