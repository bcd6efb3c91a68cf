"""The law of any expression: its pdf, pmf, cdf and quantiles, the family that it is in, and its independence."""
