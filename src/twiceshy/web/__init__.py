"""The review page: a local web server that shows and calls, and decides nothing."""
