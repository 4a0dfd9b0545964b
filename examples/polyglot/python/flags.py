"""The flags that the runner gives each program."""

import argparse

HOST = "127.0.0.1"


def parse_flags() -> argparse.Namespace:
    """Other flags are ignored: --zlib repeats --transport=zlib, and --skip is meant for ref."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--port", type=int, default=9090)
    parser.add_argument("--protocol", default="binary")
    parser.add_argument("--transport", default="buffered")
    parser.add_argument("--ssl", action="store_true")
    return parser.parse_known_args()[0]
