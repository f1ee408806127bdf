"""`python -m coalkit` is the `coalkit` command."""

from coalkit.cli.main import main

if __name__ == "__main__":
    main(prog_name="coalkit")
