"""``python tools/train.py ...`` is ``mmbus train ...``."""

import sys

try:
    from mmbus.cli.main import main
except ModuleNotFoundError:
    sys.exit("error: mmbus is not installed. In the mmbus folder, run: pip install -e .")

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
