"""`python -m mia` is the `mia` command."""

from mia.frontends.cli.main import main

if __name__ == "__main__":
    main()
