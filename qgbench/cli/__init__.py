"""The commands: the only code that prints or exits. Each imports its work when it runs."""
