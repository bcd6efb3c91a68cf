"""Maximum likelihood. In the order in which a fit goes:

- The problem: a `model` has the log-likelihood as a formula, and `typed/` makes one of a user's own law. The data are
  `sums`, computed by a `program`, for many rows in `floats`. The two meet in a `likelihood`.
- The maximum: `estimate` finds a `fit`, by the family's formulas, by `newton`, or by the `search/` for a typed model.
- The solution: `scalar` writes it, with the `derivation`, `standard_errors`, `intervals`, `goodness` of fit and
  `charts`. `categories` and `vectors` do the same for labels and for rows, and all end in a `report`.
- Beside those: `best` ranks families, `two_groups` compares fits, and `derive/` has estimators as formulas.
"""
