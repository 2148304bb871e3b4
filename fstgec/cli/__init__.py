"""The command. It parses arguments and prints; the logic is the library's."""
