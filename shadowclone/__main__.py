"""The `shadowclone` command. Worker processes import this module too, so it stays light."""

import gc
import sys


def main() -> None:
    # Imports make many objects that live to the end, and collecting among them is wasted time.
    gc.set_threshold(100_000)
    from shadowclone.cli.main import run

    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main()
