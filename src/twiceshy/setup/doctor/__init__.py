"""Finding what keeps twiceshy from working, and mending what can be mended."""
