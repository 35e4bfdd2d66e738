"""The bundle's one program is both the command and, with --child, the kernels' process."""

import sys

if sys.argv[1:2] == ["--child"]:
    from sidebench.measure.child import main as run_child

    run_child(sys.argv[2:])
else:
    from sidebench.cli.main import main

    sys.exit(main())
