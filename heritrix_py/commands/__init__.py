"""The program and the crawler's commands. A command parses, calls and prints."""
