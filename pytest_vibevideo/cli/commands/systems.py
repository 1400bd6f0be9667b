"""List the systems, each with its model, harness and key, and whether it is ready."""

import argparse
from dataclasses import asdict
from datetime import date

from pytest_vibevideo.cli.options import add_config_option, add_json_option, read_config
from pytest_vibevideo.cli.output import print_json, print_table
from pytest_vibevideo.run.system_status import SystemStatus, system_statuses


def configure(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    entries = system_statuses(*read_config(args))
    if args.json:
        print_json({"systems": [asdict(entry) for entry in entries]})
        return 0
    rows = (
        (one.name, one.model, one.effort, one.harness, one.harness_version, one.key_env, _ready(one)) for one in entries
    )
    header = ("system", "model", "effort", "harness", "version", "key", "ready")
    print_table(header, ([cell or "-" for cell in row] for row in rows))
    notes: dict[str, list[str]] = {}
    for entry in entries:
        notes.setdefault(entry.detail, []).append(entry.name)
    print("", *(f"{', '.join(names)}: {detail}" for detail, names in notes.items() if detail != "Ready."), sep="\n")
    return 0


def _ready(status: SystemStatus) -> str:
    if status.retired_on and date.fromisoformat(status.retired_on) <= date.today():
        return "retired"
    return "no" if not status.ready else f"until {status.retired_on}" if status.retired_on else "yes"
