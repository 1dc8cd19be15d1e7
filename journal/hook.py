"""What the agents call: `python -I -S hook.py JOURNAL_HOME [AGENT [EVENT]]`, the payload on stdin.

A script is compiled on every call and a module is not, so everything else is in `hooks/`.
"""

import gc
import os
import sys

if __name__ == "__main__":
    gc.disable()  # the process is too brief to gain from a collection
    sys.path.append(os.path.dirname(os.path.dirname(__file__)))
    from journal.hooks import main

    main.run(*sys.argv[1:])
    os._exit(0)  # always: exit 2 would trap the session in a loop
