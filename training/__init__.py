"""Trains gpuseg's built-in U-Nets from a seed, on synthetic scans alone. Users never need this package."""
