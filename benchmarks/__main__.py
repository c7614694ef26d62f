import argparse
from importlib import import_module

from bgbench.runs.recorder import processor

PARTS = ("algorithms", "harness", "segment", "features", "accuracy", "mbgs", "report", "gpu")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="make bench ARGS=...", description="Prints Markdown tables.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default the first four")
    print(f"Measured on: {processor()}")
    for part in parser.parse_args().parts or PARTS[:4]:
        import_module(f"benchmarks.{part}").main()
