"""The numerical machinery that the formulas share. It holds no genetics."""
