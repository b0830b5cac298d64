"""Finding, following and verifying lines of text: arrays in, arrays out.

A tuned number stands at the top of the module that uses it, and its name ends in its unit. `HEIGHTS` are line
heights, `ODDS` are the matcher's log odds, `SCORE` is the localizer's, and `LIKENESS` is a correlation.
"""
