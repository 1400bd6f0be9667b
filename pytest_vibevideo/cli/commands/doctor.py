"""Say what is fine on this machine, and what is wrong with its fix."""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path

from pytest_vibevideo.cli.options import add_config_option, add_json_option, add_suite_option, read_config
from pytest_vibevideo.cli.output import print_json
from pytest_vibevideo.findings import Finding
from pytest_vibevideo.report.formats import dollars_or_unknown
from pytest_vibevideo.run.doctor import diagnose
from pytest_vibevideo.suite.project import find_project


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--live", action="store_true", help="also make one small paid call for each key and model")
    add_suite_option(parser)
    add_config_option(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    diagnosis = diagnose(args.suite, args.vibevideo_config, find_project(Path()))
    calls = _live_findings(args) if args.live and diagnosis.has_config else []
    is_ready = diagnosis.is_ready and all(finding.ok for finding in calls)
    lines = [
        *((_state(finding, "problem"), finding) for finding in diagnosis.required),
        *((_state(finding, "warning"), finding) for finding in diagnosis.optional),
        *((_state(finding, "problem"), finding) for finding in calls),
    ]
    if args.json:
        print_json({"ready": is_ready, "findings": [asdict(finding) | {"state": state} for state, finding in lines]})
    else:
        for state, finding in lines:
            print(f"{state:7}  {finding.subject}: {finding.detail}")
            if finding.fix:
                print(f"{'':7}  To fix it: {finding.fix}")
        warned = " A warning matters only to a run that uses what it names." * any(one == "warning" for one, _ in lines)
        print(f"Ready to run agents.{warned}" if is_ready else "Not ready to run agents: fix each problem above.")
    return 0 if is_ready else 1


def _state(finding: Finding, if_wrong: str) -> str:
    """A finding that is ok but still has a fix is optional, such as a second sandbox, and shows as a warning."""
    return if_wrong if not finding.ok else "warning" if finding.fix else "ok"


def _live_findings(args: argparse.Namespace) -> list[Finding]:
    from pytest_vibevideo.run.live_probes import plan_probes, run_probes

    if not (probes := plan_probes(*read_config(args))):
        return [Finding("live calls", False, "No model has a key, so none was tried.", "set a provider's key")]
    unpriced = sum(probe.most_usd is None for probe in probes)
    most = dollars_or_unknown(max(sum(probe.most_usd or 0 for probe in probes), 0.01))
    beside = f", beside {unpriced} of unknown price" if unpriced else ""
    print(f"Making {len(probes)} real call(s). They cost at most {most}{beside}.", file=sys.stderr, flush=True)
    return run_probes(probes)
