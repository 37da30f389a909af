"""Train the network that finds a plate's characters. This needs the "train" extra.

    python scripts/train_line_network.py lines.tflite

The shipped model, platepatrol/assets/models/lines.tflite, is made with the defaults.
"""

import argparse
from pathlib import Path

import numpy as np

from platepatrol.core.atomic import write_atomically
from platepatrol.datasets.lines.examples import make_examples
from platepatrol.datasets.lines.network import fit_network


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=64_000, help="examples of about two plates")
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} already exists. Give another name.")

    examples = make_examples(arguments.count, np.random.default_rng(arguments.seed))
    model = fit_network(
        examples, arguments.epochs, arguments.seed, lambda loss: print(f"Loss {loss:.4f}")
    )
    write_atomically(arguments.out, model)


if __name__ == "__main__":
    main()
