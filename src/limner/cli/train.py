import os
from argparse import Namespace

from limner.training.recipe import load_recipe
from limner.training.runner import train


def run(arguments: Namespace) -> int:
    train(load_recipe(arguments.recipe, arguments.overrides), arguments.data, arguments.out, arguments.reuse)
    if os.environ.get("RANK", "0") == "0":  # under torchrun, once
        print(arguments.out)
    return 0
