"""Memory networks that pick each reply from a list (Bordes et al. 2017)."""
