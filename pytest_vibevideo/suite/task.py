"""One task of a suite."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pytest_vibevideo.errors import InputError
from pytest_vibevideo.files import content_key
from pytest_vibevideo.suite.rubric import Quiz, Rubric, Tags
from pytest_vibevideo.suite.scene_spec import FlightRoute
from pytest_vibevideo.suite.spec import AudioPolicy, TaskSpec
from pytest_vibevideo.suite.typos import SIDE_FOLDERS, StrayFiles, misplaced_file, rubric_typos, stray_files
from pytest_vibevideo.userfiles import read_json, read_text

EDUCATION = ("lessons", "papers")


@dataclass(frozen=True)
class Task:
    """The brief, rubric and quiz are read on first use, so that collecting a large suite stays quick."""

    folder: Path
    spec: TaskSpec
    category: str
    language: str
    inputs: tuple[str, ...] = ()
    """Files under `inputs/` that must be there before a rollout."""

    @property
    def id(self) -> str:
        return self.spec.task_id

    @property
    def is_education(self) -> bool:
        return self.category in EDUCATION

    @property
    def audio_policy(self) -> AudioPolicy:
        return self.spec.audio_policy or AudioPolicy()

    @property
    def may_speak(self) -> bool:
        return self.audio_policy.narration != "forbidden"

    @property
    def needs_audio(self) -> bool:
        return bool(self.spec.delivery.audio_required) or "required" in self.audio_policy.rules

    @cached_property
    def brief(self) -> str:
        path = self.folder / "prompt.txt"
        if not (text := read_text(path)).strip():
            raise InputError(f"{path}: is empty. Write the brief in it.")
        return text

    @cached_property
    def rubric(self) -> Rubric | None:
        """None when the suite has none for this task, which leaves it its L1 checks alone."""
        if not self.side_file("rubrics").exists():
            return None
        rubric = read_json(self.side_file("rubrics"), Rubric)
        if not self.side_file("tags").exists():
            return rubric
        tags = read_json(self.side_file("tags"), Tags).tags
        items = (item.model_copy(update={"modality": tags.get(item.id, item.modality)}) for item in rubric.task_rubric)
        return rubric.model_copy(update={"task_rubric": tuple(items)})

    @property
    def is_judged(self) -> bool:
        return self.rubric is not None and self.rubric.is_for_judges

    @cached_property
    def quiz(self) -> Quiz | None:
        return read_json(self.side_file("quiz"), Quiz) if self.side_file("quiz").exists() else None

    @cached_property
    def rubric_key(self) -> str:
        """A digest of its rubric and quiz."""
        return content_key(
            [part.model_dump(mode="json", exclude_defaults=True) for part in (self.rubric, self.quiz) if part]
        )

    @cached_property
    def route(self) -> FlightRoute | None:
        route = self.spec.scene and self.spec.scene.route
        return read_json(self.folder / "inputs" / route.file.removeprefix("inputs/"), FlightRoute) if route else None

    def side_file(self, kind: str) -> Path:
        """The task's file in the suite's `rubrics`, `tags` or `quiz` folder."""
        return self.folder.parent.parent / kind / f"{self.id}.json"

    def input_pictures(self) -> list[Path]:
        """Those that a browser can show."""
        suffixes = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")
        return sorted(
            path for path in self.folder.glob("inputs/**/*") if path.suffix.lower() in suffixes and path.is_file()
        )

    def missing_inputs(self) -> list[str]:
        return [name for name in self.inputs if not (self.folder / "inputs" / name).exists()]

    def verify(self, find_strays: StrayFiles = stray_files) -> None:
        """Raise now whatever would otherwise surface after a rollout was paid for.

        To verify many tasks, pass each the same `cache(stray_files)`, so that the suite is searched only once.
        """
        faults = []
        for read in (lambda: self.brief, self._verify_rubric, lambda: self.quiz, lambda: self.route):
            try:
                read()
            except InputError as fault:
                faults.append(str(fault))
        for wanted in (path for path in map(self.side_file, SIDE_FOLDERS) if not path.exists()):
            if found := misplaced_file(wanted, find_strays(wanted.parent)):
                faults.append(f"{found} is never read, and task {self.id} has no {wanted}. Rename it, or remove it.")
        if missing := self.missing_inputs():
            faults.append(
                f"Task {self.id} lacks its input {', '.join(missing)}. Put it under {self.folder / 'inputs'}, "
                f"or leave the task out with -k 'not {self.id}'."
            )
        if faults:
            raise InputError("\n".join(faults))

    def _verify_rubric(self) -> None:
        if self.rubric and (typos := list(rubric_typos(self.side_file("rubrics"), self.rubric))):
            raise InputError("\n".join(typos))
