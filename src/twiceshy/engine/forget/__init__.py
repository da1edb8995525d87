"""`forget`: erasing a lesson or a text from everything that twiceshy wrote."""
