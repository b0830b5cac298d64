"""The recipe of `models/blocks.npz`: made-up programmes of many styles and languages, and the fitting."""
