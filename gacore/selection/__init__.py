"""Selection rules, their formulas and their derivatives."""
