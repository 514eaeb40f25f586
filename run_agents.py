"""Start the agents and the web front-end: the same as `mia serve`."""

import sys

from mia.frontends.cli.main import main

if __name__ == "__main__":
    main(["serve", *sys.argv[1:]])
