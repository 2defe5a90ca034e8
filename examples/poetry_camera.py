"""A camera that prints a poem instead of a picture.

    python examples/poetry_camera.py --printer /dev/usb/lp0

Press Enter for each poem. On a Raspberry Pi the default camera command works as it is; any command that
writes a picture to standard output will do, such as "fswebcam -q --no-banner -".
"""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

import limner

# ESC/POS, which nearly all receipt printers speak.
RESET, FEED_AND_CUT = b"\x1b@", b"\n\n\n\n\x1dV\x01"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--camera", default="rpicam-still --nopreview --timeout 500 --output -")
    parser.add_argument("--printer", type=Path, help="its device file (default: only the screen)")
    parser.add_argument("--width", type=int, default=32, help="32 for 58 mm paper, 48 for 80 mm")
    arguments = parser.parse_args()

    poet = limner.Poet()
    print("Press Enter to take a photo, Ctrl-D to stop.", file=sys.stderr)
    for _ in sys.stdin:
        photo = subprocess.run(shlex.split(arguments.camera), stdout=subprocess.PIPE, check=True).stdout
        try:
            poem = poet.write(photo, width=arguments.width).text
        except limner.InputError as error:
            print(error, file=sys.stderr)
            continue
        print(poem, end="\n\n", flush=True)
        if arguments.printer:
            with arguments.printer.open("ab") as printer:
                printer.write(RESET + poem.encode("ascii", "replace") + FEED_AND_CUT)


if __name__ == "__main__":
    main()
