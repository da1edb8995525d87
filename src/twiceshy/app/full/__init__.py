"""`full`: the pipeline, with the store, the lessons and a host around it."""
