"""What `init` and `uninstall` do."""
