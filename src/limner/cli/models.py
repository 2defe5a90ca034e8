import logging
from argparse import Namespace

from limner.errors import UsageError, suggestion
from limner.runtime import store
from limner.runtime.bases import DOWNLOAD_MB, cache_folder
from limner.runtime.catalogue import OTHER_TRANSLATORS, built_in

log = logging.getLogger(__name__)
_OTHERS = {
    OTHER_TRANSLATORS: ("translate", "(checkpoints given with --model)"),
    store.FEATURES: ("train", "(image features of training sets)"),
    store.INDEXES: ("match", "(vectors of your poem collections)"),
}


def run(arguments: Namespace) -> int:
    commands = built_in()
    builds = {build.name: build for each in commands.values() for build in each}
    groups = {name: [name] for name in [*builds, store.DOWNLOADS, *_OTHERS]}
    groups |= {command: [build.name for build in each] for command, each in commands.items()}
    groups["all"] = [*builds, *_OTHERS, store.DOWNLOADS]
    if arguments.action == "remove" and not arguments.names:
        raise UsageError(f"name what to remove: {', '.join(groups)}")
    for name in set(arguments.names) - groups.keys():
        raise UsageError(f"there is no model named {name}; {suggestion(name, groups)}")
    names = dict.fromkeys(name for group in arguments.names or ["all"] for name in groups[group])

    for name in names:
        if arguments.action == "remove":
            print(f"{name}: freed {store.remove(name) / 1e6:.0f} MB")
        elif arguments.action == "prepare":
            store.discard_damaged(name)
            if name in builds:
                store.prepare(builds[name])
    if arguments.action != "remove":
        log.info("Cache: %s", cache_folder())
        row = "{:<15} {:<10} {:<12} {:>8} {:>9}  {}".format
        print(row("NAME", "COMMAND", "STATE", "ON DISK", "DOWNLOAD", "BASE"))
        for name in names:
            size = f"{sum(map(store.size_of, store.stored(name))) / 1e6:.0f} MB"
            if build := builds.get(name):
                command = next(command for command, each in commands.items() if build in each)
                state = "ready" if build.is_ready() else "not prepared"
                print(
                    row(
                        name,
                        command,
                        state,
                        size,
                        f"{DOWNLOAD_MB[build.base]} MB",
                        build.base.partition("@")[0],
                    )
                )
            elif name == store.DOWNLOADS:
                print(row(name, "-", "-", size, "-", "(needed only to prepare and to train)"))
            elif store.stored(name):
                print(row(name, _OTHERS[name][0], "-", size, "-", _OTHERS[name][1]))
    return 0
