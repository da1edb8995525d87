"""The optional features, one folder each. The engine works without any of them."""
