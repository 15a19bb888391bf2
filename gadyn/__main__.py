"""`python -m gadyn` is the command line."""

from gadyn.cli import main

raise SystemExit(main())
