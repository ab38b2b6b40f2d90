"""The crawl profiles that ship with the program."""
