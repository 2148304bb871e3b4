"""`python -m fstgec`."""

from fstgec.cli.main import main

main()
