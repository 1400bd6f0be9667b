"""From options and files to the trials that a run could hold. Nothing is written or started here."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pytest_vibevideo.agents.catalog import find_system
from pytest_vibevideo.agents.system import System, time_budget_s
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.gateway.speech.config import SpeechConfig, SpeechEngine, prepare_speech
from pytest_vibevideo.marker import RUN_FILE
from pytest_vibevideo.records.result import Trial
from pytest_vibevideo.records.run import Run
from pytest_vibevideo.run.config import Config, load_config
from pytest_vibevideo.run.options import Options
from pytest_vibevideo.run.run_dir import recorded_suite
from pytest_vibevideo.store import RunFolder
from pytest_vibevideo.suite.loader import BUNDLED, PACKAGE, SUITE_PARTS, Suite, load_suite
from pytest_vibevideo.suite.project import project_suite
from pytest_vibevideo.suite.task import Task
from pytest_vibevideo.userfiles import path_from


@dataclass(frozen=True)
class Plan:
    options: Options
    config: Config
    config_file: Path
    suite: Suite
    systems: dict[str, System]
    repeats: int
    began_as_paper: bool = False
    outputs: tuple[Path, ...] = ()
    """What pytest writes for this run, now or earlier. It may lie in a mounted folder, and is no part of the agent."""

    @property
    def folder(self) -> RunFolder:
        return RunFolder(self.options.run_dir)

    def trials(self) -> list[Trial]:
        """Longest first, so that no long rollout starts when the other workers are nearly done."""
        tasks = sorted(self.suite.tasks.values(), key=self._expected_length, reverse=True)
        return [
            Trial(system=system.name, task=task.id, repeat=repeat)
            for runs_code in (True, False)
            for task in tasks
            for repeat in range(1, self.repeats + 1)
            for system in self.systems.values()
            if system.runs_code == runs_code
        ]

    def item_id(self, trial: Trial) -> str:
        """What pytest shows in brackets after the test's name."""
        return f"{trial.task}-{trial.system}" + (f"-r{trial.repeat}" if self.repeats > 1 else "")

    def _expected_length(self, task: Task) -> tuple[float, float]:
        return time_budget_s(task, self.options.time_budget_s), task.spec.delivery.pixels

    @property
    def speech_config(self) -> SpeechConfig | None:
        if (config := self.config.speech) and config.folder:
            return config.model_copy(update={"folder": str(path_from(self.config_file.parent, config.folder))})
        paper = self.options.paper_conditions or self.began_as_paper
        return config or (SpeechConfig(engine="qwen3-tts") if paper else None)

    @cached_property
    def speech(self) -> SpeechEngine:
        """The engine that the user chose.

        Without one it is eSpeak NG, which is free like any that `run/voice.py` picks.
        """
        return prepare_speech(self.speech_config or SpeechConfig(), self.config.prices)

    @cached_property
    def hidden(self) -> tuple[Path, ...]:
        """What no agent may see: answers, other rollouts, keys, and the history that holds copies of them."""
        project = self.options.project.resolve()
        roots = {self.suite.root, BUNDLED, project}
        runs = (
            self.folder.path,
            project / "runs",
            *(found.parent for found in self.folder.path.parent.glob(f"*/{RUN_FILE}")),
        )
        answers = (root / part for root in roots for part in SUITE_PARTS)
        around = {folder for root in (*roots, self.config_file.parent) for folder in (root, *root.parents)}
        secrets = (folder / name for folder in around for name in (".git", ".env"))
        # A new run's folder is made only after this is first asked.
        found = (path for path in (PACKAGE, *answers, *secrets) if path.exists())
        return tuple(sorted({path.resolve() for path in (*runs, *self.outputs, *found)}))


def load_plan(options: Options) -> Plan:
    """A run that is continued supplies the suite, systems and repeats that the options leave out."""
    earlier = Run.read_if_there(RunFolder(options.run_dir).record)
    config, config_file = load_config(options.config_file, options.project)
    suite = load_suite(options.suite or _usual_suite(options, earlier, config_file))
    names = options.systems or (tuple(earlier.systems) if earlier else ("baseline",))
    systems = (find_system(name, config.systems, config_file, config.prices) for name in names)
    repeats = options.repeats or max((trial.repeat for trial in (earlier.trials if earlier else ())), default=1)
    by_name = {system.name: system for system in systems}
    outputs = {*options.outputs, *(path_from(options.run_dir, name) for name in (earlier.outputs if earlier else ()))}
    began_as_paper = bool(earlier and earlier.paper_conditions)
    return Plan(options, config, config_file, suite, by_name, repeats, began_as_paper, tuple(sorted(outputs)))


def _usual_suite(options: Options, earlier: Run | None, config_file: Path) -> Path:
    if earlier and (recorded := recorded_suite(options.run_dir, earlier)):
        return recorded
    own = project_suite(options.project, config_file)
    if earlier and own == BUNDLED:
        raise InputError(f"The run's suite is no longer in {earlier.suite}. Name its new place with --suite.")
    return own
