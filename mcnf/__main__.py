import sys

from mcnf.cli import main

sys.exit(main())
