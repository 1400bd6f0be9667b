"""Preparing the sandbox, toolchain, GPU and voice that agents work with."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from pytest_vibevideo.agents.installs import Target
from pytest_vibevideo.agents.system import Environment, System
from pytest_vibevideo.errors import InputError, VibeVideoError
from pytest_vibevideo.llm.prices import price_condition
from pytest_vibevideo.records.run import Limits, Run
from pytest_vibevideo.run.plan import Plan
from pytest_vibevideo.run.voice import agents_speech, needs_voice
from pytest_vibevideo.sandbox.protocol import Sandbox, SupportsGpu, SupportsImage
from pytest_vibevideo.suite.task import Task

RENDERER = "gpu_renderer"
SPEECH_ENGINE = "speech_engine"


def prepare_environment(
    plan: Plan, sandbox: Sandbox, systems: Sequence[System], tasks: Sequence[Task], say: Callable[[str], None]
) -> Environment:
    from pytest_vibevideo.agents.preflight import probe_route
    from pytest_vibevideo.gateway.speech_service import require_voice

    environment = Environment(sandbox, sandbox.prepare(say), "preparation", plan.hidden)
    foreign = [system.name for system in systems if not system.bundled]
    if foreign and not environment.isolates and plan.options.sandbox in (None, "auto"):
        raise InputError(
            f"There is no sandbox for {', '.join(foreign)} to run in. `vibevideo doctor` says how to get Docker or "
            "bubblewrap; --sandbox=none runs the agent with your own access to this machine."
        )
    if any(system.ceiling_usd(plan.speech) != 0 for system in systems):
        probe_route(environment)
    if needs_voice(systems, tasks):
        earlier = Run.read_if_there(plan.folder.record)
        speech = agents_speech(plan, earlier.conditions.get(SPEECH_ENGINE) if earlier else None, say)
        require_voice(speech)
        return replace(environment, speech=speech)
    return environment


def require_browser(environment: Environment, tasks: Sequence[Task]) -> None:
    if not environment.toolchain.has_browser and (probed := [task.id for task in tasks if task.spec.scene]):
        raise InputError(
            f"Checking {probed[0]} takes Chromium, and the {environment.sandbox.name} sandbox has none. "
            "Install it (sudo apt-get install chromium), or use --sandbox=docker."
        )


def conditions_of(
    environment: Environment,
    systems: Sequence[System],
    limits: Limits,
    tasks: Sequence[Task],
    say: Callable[[str], None],
) -> dict[str, str]:
    """What these systems will be given on these tasks, which a continued run must give them again."""
    prices = {model.name: model.price for system in systems for model in system.models}
    prices |= {} if environment.speech.is_local else {environment.speech.engine: environment.speech.price}
    conditions = {SPEECH_ENGINE: environment.speech.name} if needs_voice(systems, tasks) else {}
    for name, price in prices.items():
        conditions[f"price:{name}"] = price_condition(price)
    for system in systems:
        if system.model:
            conditions[f"api_base:{system.name}"] = system.model.api_base
            conditions[f"cost_cap:{system.name}"] = f"${system.cost_cap_usd:g}"
            conditions[f"abilities:{system.name}"] = str(vars(system.model.abilities))
        if system.setup.image or system.setup.requirements:
            toolchain = system_environment(system, environment).toolchain
            if system.setup.image:
                conditions[f"image_id:{system.name}"] = str(toolchain.image_id)
            if requirements := system.setup.requirements:  # an unpinned one can resolve otherwise on another day
                conditions[f"packages:{system.name}"] = ", ".join(requirements.versions(Target.of(toolchain)))
    if any(_wants_gpu(task, limits) for task in tasks):
        try:
            conditions[RENDERER] = _with_gpu(environment, say).toolchain.renderer
        except InputError:
            if limits.gpu == "all":
                raise
            conditions[RENDERER] = environment.toolchain.renderer
    return conditions


def system_environment(system: System, environment: Environment) -> Environment:
    """The environment itself, unless the system has an image of its own."""
    if not system.setup.image:
        return environment
    origin = f"{system.setup.origin}.image"
    if not isinstance(environment.sandbox, SupportsImage):
        raise InputError(f"{origin}: this takes --sandbox=docker, without --ray. `requirements` work in any sandbox.")
    sandbox = environment.sandbox.with_image(system.setup.image)
    try:
        return replace(environment, sandbox=sandbox, toolchain=sandbox.prepare(lambda _: None))
    except VibeVideoError as fault:
        raise InputError(f"{origin}: {fault}") from None


def environment_for(task: Task, environment: Environment, run: Run) -> Environment:
    return gpu_environment(environment, run.conditions) if run.limits and _wants_gpu(task, run.limits) else environment


def gpu_environment(environment: Environment, conditions: dict[str, str]) -> Environment:
    """The environment itself, unless the run's GPU tasks have another renderer."""
    has_gpu = conditions.get(RENDERER, environment.toolchain.renderer) != environment.toolchain.renderer
    return _with_gpu(environment, lambda _: None) if has_gpu else environment


def _wants_gpu(task: Task, limits: Limits) -> bool:
    return limits.gpu == "all" or (limits.gpu == "preferred" and task.spec.prefers_gpu)


def _with_gpu(environment: Environment, say: Callable[[str], None]) -> Environment:
    if environment.toolchain.has_gpu:  # the sandbox already sees the host's GPU
        return environment
    if not isinstance(environment.sandbox, SupportsGpu):
        raise InputError(f"A GPU was asked for, but the {environment.sandbox.name} sandbox has none to pass through.")
    sandbox = environment.sandbox.with_gpu()
    return replace(environment, sandbox=sandbox, toolchain=sandbox.prepare(say))
