"""Gets the models that a run will need before it starts, so that none is found missing after a rollout."""

from collections.abc import Callable, Iterable
from importlib import import_module

from pytest_vibevideo.checks.education import proposals
from pytest_vibevideo.checks.needs import measures, needs_speech_model
from pytest_vibevideo.checks.rubric import TextMeasure
from pytest_vibevideo.errors import InputError
from pytest_vibevideo.findings import Finding
from pytest_vibevideo.media.inference import ModelError, running
from pytest_vibevideo.media.speech import models
from pytest_vibevideo.suite.task import Task

_REINSTALL = 'pip install --force-reinstall "faster-whisper>=1.2,<2" onnxruntime'
_REINSTALL_OCR = 'pip uninstall -y opencv-python && pip install --force-reinstall "rapidocr>=3.10,<3.11" onnxruntime'


def prepare_models(tasks: Iterable[Task], say: Callable[[str], None], *, transcripts: bool = False) -> None:
    """`transcripts` when a panel or the quiz will ask for them. Raises InputError, with the fix."""
    tasks = list(tasks)
    speech = any(needs_speech_model(task) or (transcripts and task.may_speak) for task in tasks)
    findings = []
    if speech or any(map(_detects_voice, tasks)):
        findings.append(_speech_libraries())
    if any(_reads_text(task, transcripts=transcripts) for task in tasks):
        findings.append(_text_library())
    for finding in findings:
        if not finding.ok:
            raise InputError(f"These tasks need {finding.subject}. {finding.detail}. Run: {finding.fix}")
    if speech:
        models.verify(models.fetch(models.chosen(), say))


def diagnose() -> list[Finding]:
    """It downloads nothing."""
    return [_text_library(), _speech_libraries(), _speech_model(models.chosen())]


def _detects_voice(task: Task) -> bool:
    """The detector comes with its library. Only if it hears a voice is a speech model fetched."""
    policy = task.audio_policy
    forbids_narration = policy.narration == "forbidden" and set(policy.rules) != {"forbidden"}
    return forbids_narration or any(name in ("P06", "P08") for name, _ in proposals(task))


def _reads_text(task: Task, *, transcripts: bool) -> bool:
    wanted = any(isinstance(measure, TextMeasure) for measure in measures(task).values())
    return wanted or (transcripts and task.quiz is not None)


def _speech_model(name: str) -> Finding:
    subject = f"speech model {name}"
    try:
        if not models.is_ready(name):
            models.check_source(name)
            return Finding(subject, True, "not prepared yet; the first run that needs it does that")
        models.verify(models.fetch(name))
    except (InputError, OSError) as error:
        return Finding(subject, False, str(error), f"unset {models.VARIABLE}")
    return Finding(subject, True, "ready")


def _speech_libraries() -> Finding:
    return _imports("speech recognition", ("faster_whisper", "onnxruntime", "safetensors"), _REINSTALL)


def _text_library() -> Finding:
    # Another package can bring the desktop build of OpenCV, which needs libGL, in place of ours.
    return _imports("on-screen text reading", ("cv2", "onnxruntime"), _REINSTALL_OCR)


def _imports(subject: str, modules: Iterable[str], fix: str) -> Finding:
    try:
        for module in modules:
            with running(f"Importing {module}"):
                import_module(module)
    except ModelError as fault:
        return Finding(subject, False, str(fault), fix)
    return Finding(subject, True, "installed")
