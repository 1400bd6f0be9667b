"""`vibevideo doctor --live`: one small real call for each key and model that a run from here could use."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pytest_vibevideo.agents.catalog import find_system
from pytest_vibevideo.agents.system import System
from pytest_vibevideo.agents.vendor import VendorSystem
from pytest_vibevideo.errors import InputError, VibeVideoError
from pytest_vibevideo.findings import Finding
from pytest_vibevideo.gateway.probe import probe_model
from pytest_vibevideo.gateway.speech import hosted
from pytest_vibevideo.gateway.speech.config import SpeechEngine, prepare_speech
from pytest_vibevideo.judging.catalog import default_panels
from pytest_vibevideo.judging.rubric import RubricReply
from pytest_vibevideo.judging.video_parts import View, sample_media
from pytest_vibevideo.llm.client import PROBE_TOKENS, ModelClient
from pytest_vibevideo.llm.endpoint import Endpoint, resolve
from pytest_vibevideo.llm.errors import ProviderError
from pytest_vibevideo.llm.keys import read_keys, scrub
from pytest_vibevideo.llm.providers import Model, Protocol
from pytest_vibevideo.records.calls import Call, Cause, other_models
from pytest_vibevideo.run.config import Config
from pytest_vibevideo.run.panels import panel_models
from pytest_vibevideo.run.system_status import system_statuses
from pytest_vibevideo.threads import run_all_in_threads

_SPOKEN = "Hello."
_FIXES: dict[Cause | None, str] = {
    "refused_key": "check the key, and that its account may use this model from this region",
    "out_of_credit": "add credit to the account, or raise its spend limit",
    "not_served": "check the model's name and its api_base",
    "untrusted_certificate": "set SSL_CERT_FILE to a PEM file that holds your proxy's authority beside the usual ones",
    "firewall": "have the provider's address let through, or set HTTPS_PROXY",
    "busy": "try again later",
    "temporary": "check the address and the network, and try again",
}


@dataclass(frozen=True)
class LiveProbe:
    subject: str
    most_usd: float | None
    send: Callable[[], Call]


def plan_probes(config: Config, config_file: Path) -> list[LiveProbe]:
    """Lists the calls without making them. Systems and panels that `doctor` already found unusable are left out."""
    ready = (status.name for status in system_statuses(config, config_file) if status.ready)
    systems = [find_system(name, config.systems, config_file, config.prices) for name in ready]
    probes = [probe for system in systems for probe in _of_system(system)]
    vendors = (system.vendor for system in systems if system.vendor)
    defaults: list[str] = []
    with suppress(InputError):
        defaults = default_panels(vendors, config.panels)
    for name in {name.lower(): name for name in (*defaults, *config.panels)}.values():
        with suppress(InputError):
            for member in panel_models([name], config)[0].members:
                probes += _of_judge(f"panel {name}", member.endpoint, member.view)
    for name, table in config.sheet_judges.items():
        with suppress(InputError):
            probes += _of_judge(f"sheet judge {name}", resolve(table, config.prices), "frames") if table.model else ()
    with suppress(VibeVideoError):
        probes += _of_speech(prepare_speech(config.speech, config.prices)) if config.speech else ()
    return probes


def run_probes(probes: list[LiveProbe]) -> list[Finding]:
    return run_all_in_threads([partial(_finding, probe) for probe in probes])


def _finding(probe: LiveProbe) -> Finding:
    try:
        call = probe.send()
    except VibeVideoError as fault:
        return Finding(probe.subject, False, str(fault))
    if call.status != "answered":
        return Finding(probe.subject, False, f"{call.model} did not answer. {call.failure}", _FIXES.get(call.cause))
    if others := other_models([call]):
        return Finding(probe.subject, False, f"{others[0]} answered in place of {call.model}.", _FIXES["not_served"])
    return Finding(probe.subject, True, f"{call.model} answered.")


def _for_each_key(
    subject: str, key_env: str | None, most_usd: float | None, send: Callable[[str], Call]
) -> Iterator[LiveProbe]:
    keys = read_keys(key_env) if key_env else [""]
    for number, key in enumerate(keys, 1):
        which = f"key {number} of {key_env}" if len(keys) > 1 else key_env or "no key"
        yield LiveProbe(f"call of {subject} with {which}", most_usd, partial(send, key))


def _of_system(system: System) -> Iterator[LiveProbe]:
    if system.model:
        protocol = system.protocol if isinstance(system, VendorSystem) else None
        yield from _of_model(f"system {system.name}", system.model, protocol)
    for tool in system.setup.tool_models:
        yield from _of_model(f"tool model {tool.name} of {system.name}", tool.model, None)


def _of_model(subject: str, model: Model, protocol: Protocol | None) -> Iterator[LiveProbe]:
    most_usd = model.price.cost(PROBE_TOKENS) if model.price else None
    return _for_each_key(subject, model.key_env, most_usd, partial(probe_model, model, protocol or model.protocols[0]))


def _of_judge(subject: str, endpoint: Endpoint, view: View) -> Iterator[LiveProbe]:
    client, media = ModelClient(endpoint), sample_media(view, endpoint)
    client.verify(media, RubricReply)
    most_usd = endpoint.price.cost(PROBE_TOKENS) if endpoint.price else None
    return _for_each_key(subject, endpoint.key_env, most_usd, partial(client.probe, media, RubricReply))


def _of_speech(speech: SpeechEngine) -> Iterator[LiveProbe]:
    def send(key: str) -> Call:
        call = Call(kind="speech", model=speech.engine, status="answered")
        outcome = hosted.synthesize(speech, _SPOKEN, next(iter(speech.voices.values())), key, call)
        if isinstance(outcome, ProviderError):
            outcome.record_in(call, lambda text: scrub(text, [key]))
        return call

    if not speech.is_local:
        rate = speech.price.characters if speech.price else None
        yield from _for_each_key("speech", speech.key_env, rate and rate * len(_SPOKEN) / 1e6, send)
