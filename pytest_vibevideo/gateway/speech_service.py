"""The gateway's side of the `tts` command."""

import asyncio
import json
import re
import subprocess
import sys
from dataclasses import dataclass

from aiohttp import web

from pytest_vibevideo.errors import InfrastructureError
from pytest_vibevideo.gateway.account import Account, AgentConnection, CallAttempt
from pytest_vibevideo.gateway.policy import RefusedError
from pytest_vibevideo.gateway.speech import hosted, local
from pytest_vibevideo.gateway.speech.config import SpeechEngine, language_code
from pytest_vibevideo.records.base import printable
from pytest_vibevideo.records.calls import Call

MAX_CHARACTERS = 600
_LOCAL_TIMEOUT_S = 300
_LOCAL_TRIES = 3
"""An engine that was killed, as for lack of memory, is started again, so that the rollout is not lost."""


@dataclass(frozen=True)
class Utterance:
    text: str
    language: str


class SpeechService:
    def __init__(self, speech: SpeechEngine, account: Account) -> None:
        self._speech = speech
        self._account = account
        self._turn = asyncio.Semaphore(1 if speech.is_local else 8)  # local speech uses CPU outside the agent's share

    def parse(self, body: bytes) -> Utterance:
        try:
            asked = json.loads(body)
            text, language = printable(asked["text"]).strip(), language_code(asked.get("language") or "auto")
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise RefusedError('Send {"text": "...", "language": "en"}.') from None
        if len(text) > MAX_CHARACTERS:
            raise RefusedError(f"The text has {len(text)} characters; one call takes {MAX_CHARACTERS}. Split it.")
        if not re.search(r"\w", text):
            raise RefusedError("The text has nothing to say.")
        if language == "auto":
            language = "zh" if re.search("[\u3400-\u9fff]", text) else "en"
        if not re.fullmatch("[a-z]{2,3}", language):
            raise RefusedError("The language must be a code such as en or zh.")
        return Utterance(text, language)

    async def answer(self, asked: Utterance, client: AgentConnection) -> web.Response | None:
        """None when the rollout ended before the speech came."""
        async with self._turn:
            if client.left_at or self._account.closing:
                return None
            return await (self._local(asked) if self._speech.is_local else self._hosted(asked, client))

    async def _local(self, asked: Utterance) -> web.Response:
        if files := self._speech.files.get(asked.language):
            choice = [self._speech.engine, asked.language, *map(str, files)]
        else:
            choice = ["espeak", self._speech.voices.get(asked.language, asked.language)]
        done = await _speak(choice, asked.text)
        if done.returncode == local.NO_SUCH_VOICE:
            return _refusal(f"There is no voice for the language {asked.language!r}.")
        if done.returncode and not (await _speak(choice, "Hello.")).returncode:
            return _refusal("The speech engine failed on this text. Word it differently.")
        if done.returncode:
            said = done.stderr.decode(errors="replace")[-500:]
            raise RuntimeError(f"the speech engine {choice[0]} exited with {done.returncode}: {said}")
        return web.Response(body=done.stdout, content_type="audio/wav")

    async def _hosted(self, asked: Utterance, client: AgentConnection) -> web.Response | None:
        speech = self._speech
        if not (voice := speech.voices.get(asked.language) or speech.voices.get("*")):
            return _refusal(f"There is no voice for the language {asked.language!r}.")
        wav = b""

        async def send(attempt: CallAttempt) -> None:
            nonlocal wav
            outcome = await asyncio.to_thread(hosted.synthesize, speech, asked.text, voice, attempt.key, attempt.call)
            wav, attempt.error = (outcome, None) if isinstance(outcome, bytes) else (b"", outcome)

        if (attempt := await self._account.call(Call(kind="speech", model=speech.engine), send, client)) is None:
            return None
        return _refusal(attempt.call.error or "") if attempt.error else web.Response(body=wav, content_type="audio/wav")


def require_voice(speech: SpeechEngine) -> None:
    """Speaks one word, so that a model which does not load is found before any rollout is paid for."""
    for language, files in speech.files.items():
        done = asyncio.run(_speak([speech.engine, language, *map(str, files)], "1"))
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()[-300:]
            raise InfrastructureError(f"The speech engine {speech.name} does not work: {said}")


async def _speak(choice: list[str], text: str) -> subprocess.CompletedProcess[bytes]:
    """Tries again if a signal ended the engine."""
    command = [sys.executable, "-P", "-m", local.__name__, *choice]
    for _ in range(_LOCAL_TRIES):
        done = await asyncio.to_thread(
            subprocess.run, command, input=text.encode(), capture_output=True, timeout=_LOCAL_TIMEOUT_S
        )
        if done.returncode >= 0:
            break
    return done


def _refusal(message: str) -> web.Response:
    return web.json_response({"error": {"message": message}}, status=400)
