"""The `shadowclone` command. Worker processes import this module too, so it stays light."""

import sys


def main() -> None:
    from shadowclone.cli.main import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
