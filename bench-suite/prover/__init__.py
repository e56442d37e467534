"""Proves with an SMT solver that a plan's precondition implies what its fast copy assumes.

It reads the IR and the plan, and none of the facts that the rules derived. docs/evidence.md says what a proof rests on.
"""
