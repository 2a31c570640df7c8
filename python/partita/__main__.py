"""The `partita` command."""

import sys

from partita._partita import cli


def main() -> int:
    """Run the command line and return its exit status."""
    return cli.main(["partita", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
