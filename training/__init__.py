"""Makes gpuseg's built-in networks from a seed, on synthetic scans alone. Users never need this."""
