"""`python -m graphcert` is the `graphcert` command."""

from graphcert.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
