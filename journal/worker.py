"""The background process that hooks start: it works through their notes, then ends."""

import os
import sys

from journal.base import collector


def main(arguments: list[str]) -> None:
    from journal.app import background  # once the collector is relaxed
    from journal.base import problems
    from journal.base.home import Home

    home = Home.find()
    if arguments == ["load"]:  # a trial, which says nothing of how the work goes
        background.load(home)
        return
    with problems.watched(home, "worker"):
        os.chdir(home.root)
        if arguments:
            background.load(home)
        if arguments[:1] == ["start"]:
            background.prepare_start(home, arguments[1])
        elif arguments == ["finish"]:
            background.wait_until_idle(home)
        elif arguments == ["pull"]:
            background.pull_sources(home)
        else:
            background.work(home)


if __name__ == "__main__":
    collector.relax()
    main(sys.argv[1:])
    os._exit(0)  # all is written, and taking the modules apart costs a thirtieth of a pass
