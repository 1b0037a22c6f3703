"""One module a group of commands. Each imports its machinery only when it runs."""
