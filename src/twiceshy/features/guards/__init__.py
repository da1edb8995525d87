"""Guards: lessons compiled into checks with which the hook stops a call."""
