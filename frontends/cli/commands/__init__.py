"""One module for each subcommand, named as the user types it and holding a Typer `app`."""
