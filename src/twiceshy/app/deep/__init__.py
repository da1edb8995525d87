"""`learn --deep`: what the optional model is asked, and what is made of its answers."""
