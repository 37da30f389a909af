"""`python -m platepatrol`, which is how a debugger starts it."""

from platepatrol.cli import main

if __name__ == "__main__":
    main()
