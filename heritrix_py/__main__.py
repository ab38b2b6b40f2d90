"""`python -m heritrix_py` is the `heritrix-py` program."""

from heritrix_py.commands.main import main

if __name__ == "__main__":
    main()
