"""Events, lessons, projects, config and text: the words every other package uses."""
